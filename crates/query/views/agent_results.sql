-- A test's result in the output of a command, as the agent saw it.
--
-- Agents cut most output with `tail` or `grep`, so a test that is not here may still have run. These results have no
-- part in any verdict.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * step: The agent's turn, from 1.
-- * test_id: The test, as that runner named it from the agent's folder. It lacks its file if that line was cut off.
-- * status
-- * number: The `number` of its command in `commands`.
-- * nested: Whether it is seen to be of a run that another test started, as pytest's own tests do.
SELECT a.attempt_id, a.run, a.model, a.instance_id, r.step, r.test_id, r.status, r.number, r.nested
FROM stored.attempts a
JOIN stored.agent_results r ON r.slot = a.slot
