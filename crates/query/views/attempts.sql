-- An attempt: one patch tried on one task, with or without test output, or a task that was submitted and left no log.
--
-- * attempt_id: The attempt, made from its log's path and its run. Join on it.
-- * path: The log's absolute path; `run_instance.log` where the attempt left no other; or the file that tells of it.
--   Where the results were read from other files beside the log, it is the first of those; see `log_files`.
-- * run: The batch of attempts.
-- * model: Who wrote the patch, where the layout says.
-- * instance_id: The task.
-- * phase: `baseline` (no patch), `gold` (the reference patch) or `candidate`. It is the run's: an agent's patch that is
--   empty, or equal to gold, stays a `candidate`.
-- * patch_digest: Equal for two diffs that make the same change. Null when the patch is unknown.
-- * framework: The runner that wrote the log. Null if none started.
-- * completed: Whether the runner ran its tests to the end and closed its report.
-- * tally: Whether the rows add up to the runner's own count: `agrees`, `disagrees` or `absent`.
-- * exit_code: The test command's exit code, where the harness recorded it.
-- * published_resolved: The harness's own verdict, such as that of the `report.json` that came with the log. Null
--   where the harness itself does not count it.
-- * has_test_output: False where the harness stopped before it ran the tests.
-- * problem: Why the log could not be read.
-- * tests_reported: The runner's own count of tests.
-- * tests_read: The count that was read from the log.
-- * missing_flag: The flag that would make the runner name its passing tests, if it named none.
-- * python_version: As the log shows it.
-- * runner_version: As the log shows it.
-- * patched_files: The files that the patch touches, one per line.
-- * log_bytes: The log's size, uncompressed.
-- * harness: The harness that wrote its files, where the layout tells.
-- * reward: The reward that the harness gave it.
-- * cost_usd: What the agent cost, where its harness or its trajectory records that.
-- * input_tokens: The tokens that the agent read, likewise.
-- * output_tokens: The tokens that it wrote.
-- * empty_patch: Whether the patch is empty. Null when the patch is unknown.
-- * matches_gold: Whether it makes the same change as the task's reference patch. Null when either is unknown.
-- * seed: The option that makes the runner use this log's random seed again, such as `--randomly-seed=17`.
-- * agent: The agent that wrote the patch, such as `mini-swe-agent`.
-- * agent_status: How it stopped: `finished`, `timeout`, `budget` (out of steps, money or context), `api_error` or
--   `crash`. Null where nothing records that.
-- * steps: How many turns it took. Null without a trajectory.
-- * agent_seconds: How long it worked.
-- * test_seconds: How long its work was then tested for, where the harness recorded it.
-- * stop_reason: Why it stopped early, in the words of its harness or its trajectory.
-- * trajectory: The path of its trajectory.
SELECT
    attempt_id, path, run, model, instance_id, phase, patch_digest, framework, completed, tally, exit_code,
    published_resolved, has_test_output, problem, tests_reported, tests_read, missing_flag, python_version,
    runner_version, patched_files, log_bytes, harness, reward, cost_usd, input_tokens, output_tokens, empty_patch,
    matches_gold, seed, agent, agent_status, steps, agent_seconds, test_seconds, stop_reason, trajectory
FROM stored.attempts
