-- A graded attempt.
--
-- `blame` starts from what the log shows, and is then set against the gold attempts at the same instance. A run that
-- breaks down as every gold run does is the environment's fault. Tests that fail exactly as they do under gold are
-- the dataset's. Where gold is resolved, a candidate's unexplained crash is the patch's.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * phase
-- * resolved: Whether every listed test really passed.
-- * swebench_resolved: What swebench 5.0.2 says. Null for a parser that is not reproduced.
-- * disagreement: Why the two verdicts differ, if they do.
-- * outcome: The SWE-bench paper's class: `resolved`, `partially_resolved`, `no_op`, `breaking_resolved`,
--   `work_in_progress`, `regression` or `not_run`.
-- * cause: Null if resolved, else the earliest of `empty_patch` and `no_log` (submitted, but never run),
--   `unreadable_log`, `environment_error`, `patch_apply_failed`, `test_patch_apply_failed`,
--   `timeout`, `out_of_memory`, `collection_error`, `setup_crash`, `runner_crash`,
--   `no_tests_ran`, `f2p_failed`, `p2p_failed`, `tests_missing`, `ambiguous_name` and `doubtful_pass`.
-- * blame: Null if resolved, else `patch`, `environment`, `dataset` or `unknown`.
-- * line: The line of the log that shows the cause, from 1.
-- * evidence: The text of that line.
-- * f2p_passed: How many FAIL_TO_PASS names are ok.
-- * f2p_total: How many there are.
-- * p2p_passed: How many PASS_TO_PASS names are ok.
-- * p2p_total: How many there are.
-- * swebench_applied: The official `patch_successfully_applied`: whether that grader accepted the log at all.
-- * lists_from: Where the two lists came from: `dataset`, `report.json` or `none`.
WITH gold AS (
    SELECT
        instance_id,
        bool_or(resolved) AS resolved,
        min(cause) AS first_cause,
        max(cause) AS last_cause,
        min(failing_digest) AS failing_digest,
        max(f2p_passed) AS f2p_passed,
        max(p2p_passed) AS p2p_passed
    FROM stored.attempts
    -- A gold attempt that never reached the tests says nothing about them.
    WHERE phase = 'gold'
        AND lists_from IS NOT NULL
        AND (resolved OR cause NOT IN ('empty_patch', 'no_log', 'unreadable_log', 'environment_error', 'patch_apply_failed'))
    GROUP BY instance_id
)
SELECT
    a.attempt_id, a.run, a.model, a.instance_id, a.phase,
    a.resolved, a.swebench_resolved, a.disagreement, a.outcome, a.cause,
    CASE
        WHEN a.resolved OR gold.resolved IS NULL OR a.blame IN ('environment', 'dataset')
            OR a.cause IN ('empty_patch', 'no_log', 'unreadable_log', 'patch_apply_failed') THEN a.blame
        WHEN a.cause IN ('f2p_failed', 'p2p_failed', 'tests_missing', 'ambiguous_name', 'doubtful_pass') THEN CASE
            -- One gold patch with two verdicts: a flaky test, or two machines.
            WHEN gold.resolved AND a.phase = 'gold' THEN 'unknown'
            WHEN gold.resolved THEN 'patch'
            WHEN a.phase = 'gold' THEN 'dataset'
            WHEN a.f2p_passed < gold.f2p_passed OR a.p2p_passed < gold.p2p_passed THEN a.blame
            WHEN a.failing_digest = gold.failing_digest AND a.cause = gold.first_cause THEN 'dataset'
            WHEN a.cause IN (gold.first_cause, gold.last_cause) THEN 'unknown'
            ELSE a.blame
        END
        WHEN a.phase = 'gold' THEN 'environment'
        WHEN NOT gold.resolved AND a.cause = gold.first_cause AND a.cause = gold.last_cause THEN 'environment'
        -- A slow or small machine stops a good patch too, so these two stay as the log has them.
        WHEN gold.resolved AND a.cause NOT IN ('timeout', 'out_of_memory') THEN 'patch'
        ELSE a.blame
    END AS blame,
    a.line, a.evidence, a.f2p_passed, a.f2p_total, a.p2p_passed, a.p2p_total, a.swebench_applied, a.lists_from
FROM gold
RIGHT JOIN stored.attempts a ON a.instance_id = gold.instance_id
WHERE a.lists_from IS NOT NULL
