-- A row of `flakiness` that is flaky.
--
-- It is much quicker than filtering `flakiness`, because it reads only the reruns that disagree.
--
-- * instance_id
-- * patch_digest
-- * phase
-- * test_id
-- * test_group: `FAIL_TO_PASS` or `PASS_TO_PASS`. Null for a test that is in neither list.
-- * runs
-- * passes
-- * failures
-- * retries: How many failed tries the runner repeated, in all the reruns.
SELECT instance_id, patch_digest, phase, test_id, test_group, runs, passes, failures, retries
FROM rerun_tests
WHERE unsteady AND flaky
