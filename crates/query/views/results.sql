-- A real test in an attempt.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * test_id: The test's true id: a pytest node id, `module.Class.method`, or `path/test_file.py::test_name`.
-- * status: `passed`, `failed`, `error`, `skipped`, `xfailed` or `xpassed`.
-- * retries: How many tries came before the last.
-- * duration: Seconds, where the log gives them.
-- * line: The line of the log that gives the status, from 1.
-- * position: Greater for a test that ran later. Null where the log does not tell, as under pytest-xdist.
SELECT a.attempt_id, a.run, a.model, a.instance_id, r.test_id, r.status, r.retries, r.duration, r.line, r.position
FROM stored.attempts a
JOIN stored.results r ON r.slot = a.slot
