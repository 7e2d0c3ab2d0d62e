-- A term of the experiment that an attempt's harness or agent recorded. A term that has no row is unknown.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * name: `task_digest`, `task_checksum`, `image`, `sandbox`, `agent_timeout`, `test_timeout`, `command_timeout`,
--   `step_limit`, `cost_limit`, `token_limit`, `cpus`, `memory`, `retries`, `network`, `agent_version` or
--   `harness_version`.
-- * value: What was recorded. Times are in seconds, and costs in US dollars.
SELECT a.attempt_id, a.run, a.model, a.instance_id, c.name, c.value
FROM stored.attempts a
JOIN stored.conditions c ON c.slot = a.slot
