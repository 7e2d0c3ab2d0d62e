-- A task, over the candidate attempts at it that are in `verdicts`.
--
-- A run whose files leave out the tasks that failed takes no part, since it could only raise the rate.
--
-- * instance_id
-- * attempts: How many such attempts there are.
-- * resolved: How many are resolved.
-- * rate: `resolved` out of the `attempts` that are not `broken`, from 0 to 1. Null if all are.
-- * patches: How many different patches they tried, not counting empty and unknown ones.
-- * fail_alike: Whether none is resolved, and two or more patches ran to the end and all failed the same tests. The
--   task may then ask for something that its description does not.
-- * undecided: How many of `attempts` nobody can tell the verdict of.
-- * broken: How many of `attempts` are blamed on the environment, and so say nothing of how hard the task is.
SELECT
    instance_id,
    count(*) AS attempts,
    count(*) FILTER (WHERE resolved) AS resolved,
    avg(CAST(resolved IS TRUE AS INT)) FILTER (WHERE NOT is_broken) AS rate,
    count(DISTINCT patch) AS patches,
    coalesce(
        NOT bool_or(resolved)
            AND min(patch) FILTER (WHERE tested) <> max(patch) FILTER (WHERE tested)
            AND min(failing_digest) FILTER (WHERE tested) = max(failing_digest) FILTER (WHERE tested),
        false
    ) AS fail_alike,
    count(*) - count(resolved) AS undecided,
    count(*) FILTER (WHERE is_broken) AS broken
FROM (
    SELECT
        instance_id, resolved, failing_digest,
        nullif(patch_digest, 'empty') AS patch,
        completed AND patch_digest <> 'empty' AND outcome <> 'not_run' AND broken_id IS NULL AS tested,
        broken_id IS NOT NULL AS is_broken
    FROM (SELECT attempt_id AS broken_id FROM verdicts WHERE blame = 'environment')
    RIGHT JOIN stored.attempts ON attempt_id = broken_id
    WHERE phase = 'candidate' AND lists_from IS NOT NULL AND lacks_failures IS NOT TRUE AND instance_id IS NOT NULL
)
GROUP BY instance_id
