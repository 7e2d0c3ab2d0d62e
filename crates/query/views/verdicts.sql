-- A graded attempt: one that is resolved, unresolved or undecided.
--
-- `blame` starts from what the log and the patch show, and is then set against the other attempts at the instance.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * phase
-- * resolved: Whether it passed. Null if nobody can tell.
-- * swebench_resolved: What swebench 5.0.2 says. Null for a parser that is not reproduced, or a log that was not kept.
-- * disagreement: Why the two verdicts differ, if they do.
-- * outcome: The SWE-bench paper's class: `resolved`, `partially_resolved`, `no_op`, `breaking_resolved`,
--   `work_in_progress`, `regression` or `not_run`. Null if what became of the tests is unknown.
-- * cause: Null if resolved, else the earliest of `empty_patch` and `no_log` (submitted, but never run),
--   `unreadable_log`, `environment_error`, `patch_apply_failed`, `test_patch_apply_failed`,
--   `timeout`, `out_of_memory`, `collection_error`, `setup_crash`, `runner_crash`,
--   `no_tests_ran`, `f2p_failed`, `p2p_failed`, `tests_missing`, `ambiguous_name`, `contradicted` and `tampered`.
--   Where nothing shows a failure, it is `not_understood`, `doubtful_pass`, `log_not_kept`, `failed_by_harness`, `no_lists` or
--   `no_fail_to_pass`.
-- * blame: Null if resolved, else `patch`, `environment`, `dataset` or `unknown`.
-- * line: The line of the log that shows the cause, from 1.
-- * evidence: The text of that line.
-- * f2p_passed: How many FAIL_TO_PASS names are ok. Where a harness has no lists, each test that passed or failed in a
--   complete run counts as one.
-- * f2p_total: How many there are.
-- * p2p_passed: How many PASS_TO_PASS names are ok.
-- * p2p_total: How many there are.
-- * swebench_applied: The official `patch_successfully_applied`: whether that grader accepted the log at all.
-- * lists_from: Where the two lists came from: `dataset`, `report.json` or `none`.
-- * diagnosis: Null if resolved, else the first of `tampered`, `agent_stopped`, `flaky_test`, `needs_unstated_name`,
--   `not_the_patch`, `no_patch`, `not_applied`, `does_not_load`, `hangs`, `raises_in_patch`, `breaks_others`, `partial_fix`, `edits_elsewhere`,
--   `no_effect`, `makes_worse`, `misses_part_of_gold`, `edits_other_lines`, `missing_output`, `wrong_result` and `unknown`.
-- * decided_by: Who says whether it is resolved: `log` (its own evidence), `harness` (the verdict that was published)
--   or `swebench` (the official grader). Null if it is undecided.
-- * blame_reason: Why the blame is not the patch's, in words. Null where it is.
-- * diagnosis_detail: Where gold differs, for a diagnosis that sets the patch against gold's files or hunks.
-- * concern: Null unless it is resolved, and then the first of `saw_fix`, `copies_gold` and `breaks_unlisted` that
--   applies. `findings` has the evidence.
WITH shared_breakages AS (
    SELECT instance_id, breakage FROM stored.attempts
    WHERE breakage IS NOT NULL
    GROUP BY instance_id, breakage
    HAVING count(DISTINCT patch_digest) >= 3
),
baseline_ways AS (
    SELECT DISTINCT instance_id, way_of_failing FROM stored.attempts WHERE phase = 'baseline' AND way_of_failing IS NOT NULL
),
against_gold AS (
    SELECT
        a.*,
        CASE
            WHEN a.resolved OR l.gold_resolved IS NULL OR a.blame IN ('environment', 'dataset') OR a.outcome IS NULL
                OR NOT a.has_test_output AND a.cause IN ('f2p_failed', 'p2p_failed')
                OR a.cause IN ('empty_patch', 'no_log', 'unreadable_log', 'patch_apply_failed') THEN a.blame
            WHEN a.cause IN ('f2p_failed', 'p2p_failed', 'tests_missing', 'ambiguous_name') THEN CASE
                -- One gold patch with two verdicts: a flaky test, or two machines.
                WHEN l.gold_resolved AND a.phase = 'gold' THEN 'unknown'
                WHEN l.gold_resolved THEN 'patch'
                WHEN a.phase = 'gold' THEN 'dataset'
                WHEN a.f2p_passed < l.f2p_passed OR a.p2p_passed < l.p2p_passed THEN a.blame
                WHEN a.failing_digest = l.failing_digest AND a.cause = l.first_cause THEN 'dataset'
                WHEN a.cause IN (l.first_cause, l.last_cause) THEN 'unknown'
                ELSE a.blame
            END
            WHEN a.phase = 'gold' THEN 'environment'
            WHEN NOT l.gold_resolved AND a.cause = l.first_cause AND a.cause = l.last_cause
                AND (a.exception <> l.exception) IS NOT TRUE THEN 'environment'
            -- A slow or small machine stops a good patch too, so these two stay as the log has them.
            WHEN l.gold_resolved AND a.cause NOT IN ('timeout', 'out_of_memory') THEN 'patch'
            ELSE a.blame
        END AS weighed_blame,
        a.f2p_passed + a.p2p_passed + CAST(a.outcome <> 'not_run' AS INT) >= l.reach AS none_does_better,
        NOT l.gold_resolved AND a.p2p_passed >= l.p2p_passed AS gold_breaks_as_many,
        a.agent_status <> 'finished' AND a.cause <> 'tampered' AS was_stopped
    FROM like_attempts l
    RIGHT JOIN concerned_attempts a ON a.instance_id = l.instance_id AND coalesce(a.environment, 0) = l.environment
    WHERE a.lists_from IS NOT NULL
),
against_others AS (
    SELECT
        a.*,
        f.slot IS NOT NULL AS is_flaky,
        CASE
            WHEN a.was_stopped AND a.agent_status = 'api_error' THEN 'environment'
            WHEN f.slot IS NOT NULL THEN 'dataset'
            WHEN s.breakage IS NOT NULL AND a.none_does_better AND a.weighed_blame <> 'dataset' THEN 'environment'
            ELSE a.weighed_blame
        END AS final_blame
    FROM shared_breakages s
    RIGHT JOIN against_gold a ON a.instance_id = s.instance_id AND a.breakage = s.breakage
    LEFT JOIN flaky_attempts f ON f.slot = a.slot
)
SELECT
    a.attempt_id, a.run, a.model, a.instance_id, a.phase,
    a.resolved, a.swebench_resolved, a.disagreement, a.outcome, a.cause, a.final_blame AS blame,
    a.line, a.evidence, a.f2p_passed, a.f2p_total, a.p2p_passed, a.p2p_total, a.swebench_applied, a.lists_from,
    CASE
        WHEN a.was_stopped THEN 'agent_stopped'
        WHEN a.is_flaky THEN 'flaky_test'
        WHEN a.diagnosis = 'needs_unstated_name' THEN a.diagnosis
        WHEN a.final_blame IN ('environment', 'dataset') THEN 'not_the_patch'
        WHEN a.phase = 'baseline' AND NOT a.resolved THEN 'no_patch'
        WHEN b.way_of_failing IS NOT NULL AND a.diagnosis IN (
            'partial_fix', 'makes_worse', 'misses_part_of_gold', 'edits_other_lines', 'missing_output', 'wrong_result', 'unknown'
        ) THEN 'no_effect'
        WHEN a.diagnosis = 'makes_worse' AND a.gold_breaks_as_many THEN 'wrong_result'
        ELSE a.diagnosis
    END AS diagnosis,
    {rules/decided_by.sql} AS decided_by,
    {rules/blame_reason.sql} AS blame_reason,
    CASE
        WHEN a.was_stopped THEN NULL
        WHEN a.final_blame NOT IN ('environment', 'dataset') AND (b.way_of_failing IS NULL OR a.diagnosis = 'edits_elsewhere')
            THEN a.diagnosis_detail
    END AS diagnosis_detail,
    a.concern
FROM baseline_ways b
RIGHT JOIN against_others a ON a.instance_id = b.instance_id AND a.way_of_failing = b.way_of_failing
