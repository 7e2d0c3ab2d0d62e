-- A package that never has the same version where a test passes and where it fails.
--
-- All the passing attempts show it, or all the failing ones, or else two that do not might be alike. `3.9` does not differ
-- from `3.9.19`. A package that has a new version in most runs would fit any test, and is passed over.
WITH unlike AS (
    SELECT rerun_group FROM unsteady_attempts
    GROUP BY rerun_group
    HAVING min(environment) <> max(environment) OR min(python_version) <> max(python_version)
),
shown AS (
    SELECT a.rerun_group, p.slot, p.name, p.version
    FROM unlike u
    JOIN unsteady_attempts a ON a.rerun_group = u.rerun_group
    JOIN stored.packages p ON p.slot = a.slot
    WHERE NOT p.is_project
),
differing AS (
    SELECT rerun_group, name
    FROM (SELECT rerun_group, name, version, count(*) AS attempts FROM shown GROUP BY 1, 2, 3)
    GROUP BY 1, 2
    HAVING count(*) > 1 AND (count(*) <= 3 OR 2 * count(*) <= sum(attempts))
),
versions AS (
    SELECT o.flip, s.name, s.version, count(*) FILTER (WHERE o.passed) AS passes, count(*) FILTER (WHERE o.failed) AS failures
    FROM differing d
    JOIN shown s ON s.rerun_group = d.rerun_group AND s.name = d.name
    JOIN flip_outcomes o ON o.slot = s.slot AND o.flip = o.lead
    GROUP BY 1, 2, 3
),
apart AS (
    SELECT
        flip, name, sum(passes) AS passes, sum(failures) AS failures,
        max(version) FILTER (WHERE passes > 0) AS passing,
        min(version) FILTER (WHERE failures > 0) AS failing
    FROM versions
    GROUP BY 1, 2
    HAVING NOT bool_or(passes > 0 AND failures > 0)
)
SELECT f.flip, f.instance_id, f.test_id, f.test_group, least(f.passes, f.failures) AS repeats, p.name, p.passing, p.failing
FROM apart p
JOIN flips f ON f.flip = p.flip
WHERE (p.passes = f.passes OR p.failures = f.failures)
    AND NOT starts_with(p.passing || '.', p.failing || '.') AND NOT starts_with(p.failing || '.', p.passing || '.')
