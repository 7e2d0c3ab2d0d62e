-- A listed name in a graded attempt, whether or not the log has it.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * test_group
-- * name
-- * test_id: The test that decided the name. Null if the log has none.
-- * status: That test's status; or `missing` (the run completed without it), or `not_run` (it did not complete).
-- * ok: Whether the name counts towards `resolved`.
-- * swebench_ok: Whether it is in the official `success` list. Null for a parser that is not reproduced.
-- * swebench_failed: Whether it is in the official `failure` list. A name can be in neither.
-- * matches: How many tests the name stands for.
-- * line
SELECT
    a.attempt_id, a.run, a.model, a.instance_id,
    c.test_group, c.name, c.test_id, c.status, c.ok, c.swebench_ok, c.swebench_failed, c.matches, c.line
FROM stored.attempts a
JOIN stored.checks c ON c.slot = a.slot
