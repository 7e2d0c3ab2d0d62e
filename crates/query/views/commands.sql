-- A shell command that an attempt's agent ran. Calls of its other tools, such as an editor, are left out.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * step: The agent's turn, from 1. One turn may have several commands.
-- * command: The command line, or its first 10,000 bytes.
-- * exit_code: Its exit code, where the trajectory has it. That of a pipe is its last program's.
-- * runs_tests: Whether it starts a test runner, by its words or by its output. Printing an old log is no test run.
-- * number: Its place among the attempt's commands, from 1.
SELECT a.attempt_id, a.run, a.model, a.instance_id, c.step, c.command, c.exit_code, c.runs_tests, c.number
FROM stored.attempts a
JOIN stored.commands c ON c.slot = a.slot
