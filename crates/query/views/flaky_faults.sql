-- A row of `flaky_tests`, with whose fault it is and one of its failures.
--
-- * instance_id
-- * patch_digest
-- * phase
-- * test_id
-- * test_group: `FAIL_TO_PASS` or `PASS_TO_PASS`. Null for a test that is in neither list.
-- * fault: `test` if it is flaky under gold, a baseline or two different patches; `patch` if under one candidate patch
--   only; `environment` if it only ever fails along with four or more other flaky tests.
-- * runs
-- * passes
-- * failures
-- * retries: How many failed tries the runner repeated, in all the reruns.
-- * attempt_id: An attempt in which it failed: the one in which the fewest others did.
-- * flipped_together: How many flaky tests failed in that attempt. A test's parameters count as one.
-- * exception
-- * message
-- * path
-- * line: The line of that log that shows the failure.
WITH failed AS (
    SELECT
        t.*, a.attempt_id, a.path, f.exception, f.message, coalesce(f.line, r.line) AS line,
        count(DISTINCT split_part(t.test_id, '[', 1)) OVER (PARTITION BY a.slot) AS flipped_together
    FROM rerun_tests t
    JOIN rerun_attempts a ON a.rerun_group = t.rerun_group
    JOIN stored.results r ON r.slot = a.slot AND r.test_id = t.test_id
    LEFT JOIN stored.failures f ON f.slot = r.slot AND f.test_id = r.test_id AND (f.decisive OR f.kind = 'retry')
    WHERE t.unsteady AND t.flaky AND (r.status IN ('failed', 'error') OR r.retries > 0)
),
examples AS (
    SELECT
        *,
        flipped_together < 5 AS alone,
        row_number() OVER (PARTITION BY rerun_group, test_id ORDER BY flipped_together, path, line) AS place
    FROM failed
)
SELECT
    instance_id, patch_digest, phase, test_id, test_group,
    CASE
        WHEN NOT alone THEN 'environment'
        WHEN bool_or(phase <> 'candidate') OVER test OR min(patch_digest) OVER test <> max(patch_digest) OVER test
            THEN 'test'
        ELSE 'patch'
    END AS fault,
    runs, passes, failures, retries, attempt_id, flipped_together, exception, message, path, line
FROM examples
WHERE place = 1
WINDOW test AS (PARTITION BY instance_id, test_id, alone)
