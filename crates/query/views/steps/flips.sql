-- A flaky test in a group of reruns, with a number.
--
-- Where very many tests pass and fail in the very same attempts, the reason is sought only for the first, their `lead`.
SELECT
    flip, rerun_group, instance_id, patch_digest, phase, test_id, test_group, runs, passes, failures, retries,
    CASE WHEN count(*) OVER alike > 50 THEN min(flip) OVER alike ELSE flip END AS lead
FROM (
    SELECT *, CAST(row_number() OVER (ORDER BY rerun_group, test_id) AS BIGINT) AS flip
    FROM rerun_tests
    WHERE unsteady AND flaky
)
WINDOW alike AS (PARTITION BY rerun_group, passed_in, failed_in)
