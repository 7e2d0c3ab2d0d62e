-- A test seen in two or more completed reruns, or that passed on a retry.
--
-- Reruns are attempts at one instance with one patch. A test that is absent from a rerun neither passed nor failed.
-- The experiments of `testsift rerun` count here, though they are not in `attempts`.
--
-- * instance_id
-- * patch_digest
-- * phase
-- * test_id
-- * test_group: `FAIL_TO_PASS` or `PASS_TO_PASS`. Null for a test that is in neither list.
-- * runs: How many of the reruns have the test.
-- * passes: How many of those end in `passed`, `xfailed` or `xpassed`.
-- * failures: How many end in `failed` or `error`.
-- * retries: How many failed tries the runner repeated, in all of them.
-- * flaky: Whether the test has both passed and failed, counting those tries.
SELECT instance_id, patch_digest, phase, test_id, test_group, runs, passes, failures, retries, flaky
FROM rerun_tests
WHERE runs > 1 OR flaky
