-- A listed test in an attempt, once, with the status that its list says it had before the patch.
--
-- A name that is ok without a test is one that grading ignores.
SELECT
    slot,
    coalesce(test_id, name) AS test_id,
    CASE WHEN caveat = 'never_ran' THEN 'skipped' ELSE status END AS status,
    CASE WHEN caveat = 'retried' THEN 1 ELSE 0 END AS retries,
    (caveat = 'volatile') IS TRUE AS volatile,
    CASE WHEN test_group = 'FAIL_TO_PASS' THEN 'failed' ELSE 'passed' END AS status_before
FROM stored.checks
WHERE (caveat = 'repeated') IS NOT TRUE AND NOT (ok AND test_id IS NULL)
