-- The completed attempts that are reruns of each other: one instance, one patch, one phase.
--
-- `unsteady` is false where no test of the group can be flaky, which spares reading its results.
SELECT
    instance_id, phase, patch_key,
    min(slot) AS rerun_group,
    min(patch_digest) AS patch_digest,
    count(*) AS reruns,
    count(*) FILTER (WHERE experiment IS NOT TRUE) AS whole_runs,
    min(failing_digest) <> max(failing_digest) OR max(retried_tests) > 0 AS unsteady
FROM completed_attempts
GROUP BY instance_id, phase, patch_key
