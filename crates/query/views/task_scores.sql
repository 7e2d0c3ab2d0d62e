-- A task, over the candidate attempts at it that have a verdict.
--
-- * instance_id
-- * attempts: How many such attempts there are.
-- * resolved: How many are resolved.
-- * rate: `resolved` out of `attempts`, from 0 to 1.
-- * patches: How many different patches they tried, not counting empty and unknown ones.
-- * fail_alike: Whether none is resolved, and two or more patches ran to the end and all failed the same tests. The
--   task may then ask for something that its description does not.
SELECT
    instance_id,
    count(*) AS attempts,
    count(*) FILTER (WHERE resolved) AS resolved,
    avg(CAST(resolved AS INT)) AS rate,
    count(DISTINCT patch) AS patches,
    coalesce(
        NOT bool_or(resolved)
            AND min(patch) FILTER (WHERE tested) <> max(patch) FILTER (WHERE tested)
            AND min(failing_digest) FILTER (WHERE tested) = max(failing_digest) FILTER (WHERE tested),
        false
    ) AS fail_alike
FROM (
    SELECT
        instance_id, resolved, failing_digest,
        nullif(patch_digest, 'empty') AS patch,
        completed AND patch_digest <> 'empty' AND outcome <> 'not_run' AS tested
    FROM stored.attempts
    WHERE phase = 'candidate' AND resolved IS NOT NULL AND instance_id IS NOT NULL
)
GROUP BY instance_id
