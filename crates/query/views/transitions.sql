-- A test in an attempt that is not a baseline, set against the same test before the patch.
--
-- `passed`, `xfailed` and `xpassed` count as passing, and an absent test as failing. A test that `xfail(run=False)` kept
-- from running is `skipped`. Where the instance has no baseline log, only the listed tests have a row.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * phase
-- * test_id: The test's true id, or the listed name if the log has no such test. A volatile id has `<address>`, `<time>`,
--   `<uuid>`, `<hex>` or `<path>` in place of what varies. A Rust doctest has the line that it has under gold.
-- * status_before: A status, `missing` or `not_run`; `error` if the run died in it, or if its file did not load and
--   stopped the run.
--   Null if the baselines disagree, or it passed on a retry.
-- * status_after: A status, `missing` or `not_run`. Null if it passed on a retry.
-- * transition: `FAIL_TO_PASS`, `PASS_TO_PASS`, `FAIL_TO_FAIL` or `PASS_TO_FAIL`; `SKIPPED` if skipped on either side;
--   `UNSTABLE` if either status is null; `UNKNOWN` if the baseline may have stopped before it.
-- * basis: `baseline`, or `dataset` where the instance has no baseline log and its lists stand in for one.
-- * volatile: Whether its id changes from run to run, so that no list can name it.
-- * did_not_load: Whether it is absent before the patch only because its file or package did not load.
WITH patched AS (
    SELECT
        a.slot, a.attempt_id, a.run, a.model, a.instance_id, a.phase, a.completed,
        b.completed_before, b.whole_runs, b.unloaded, b.unfinished, b.finished
    FROM (SELECT instance_id, {rules/reach_before.sql} FROM baselines GROUP BY 1) b
    RIGHT JOIN stored.attempts a ON a.instance_id = b.instance_id
    WHERE a.phase <> 'baseline'
),
-- The planner takes these attempts' tests for fewer than the baselines', and would hold them all in memory. It cannot
-- guess the size of an `unnest`, and so joins them as they are written.
compared AS (SELECT *, unnest([0]) AS once FROM patched WHERE completed_before IS NOT NULL),
before_patch AS (
    SELECT instance_id, test_id AS test_before, volatile, {rules/steady_status.sql} AS status_before
    FROM baselines b
    JOIN paired_results r ON r.slot = b.slot
    GROUP BY instance_id, test_id, volatile
),
-- A bit for each of those tests. A join on their ids would have to hold every attempt's tests in memory.
numbered AS (
    SELECT *, place / 60 AS word, CAST(1 AS BIGINT) << (place % 60) AS bit
    FROM (SELECT *, CAST(row_number() OVER (PARTITION BY instance_id ORDER BY test_before) AS BIGINT) AS place FROM before_patch)
),
gone_bits AS (
    SELECT slot, max(expected) - bit_or(ran) AS bits, word
    FROM (
        SELECT p.slot, w.word, w.bits AS expected, 0 AS ran
        FROM (SELECT instance_id, word, bit_or(bit) AS bits FROM numbered GROUP BY 1, 2) w
        JOIN compared p ON p.instance_id = w.instance_id
        UNION ALL
        SELECT r.slot, b.word, 0, b.bit
        FROM numbered b
        JOIN (SELECT p.slot, p.instance_id, r.test_id FROM compared p JOIN paired_results r ON r.slot = p.slot) r
            ON r.instance_id = b.instance_id AND r.test_id = b.test_before
    )
    GROUP BY slot, word
    HAVING max(expected) <> bit_or(ran)
),
gone AS (
    SELECT g.*, b.test_before AS test_id, b.volatile, b.status_before
    FROM numbered b
    JOIN (
        SELECT a.attempt_id, a.run, a.model, a.instance_id, a.phase, a.completed, g.word, g.bits
        FROM gone_bits g
        JOIN stored.attempts a ON a.slot = g.slot
    ) g ON g.instance_id = b.instance_id AND g.word = b.word
    WHERE (g.bits & b.bit) <> 0
),
-- Three parts, so that a condition on `status_after` reaches the scans, or rules a part out.
pairs AS (
    SELECT
        attempt_id, run, model, p.instance_id, phase, test_id,
        CASE WHEN test_before IS NULL THEN {rules/absent_before.sql} ELSE status_before END AS status_before,
        CASE WHEN retries = 0 OR status IN ('failed', 'error') THEN status END AS status_after,
        'baseline' AS basis, p.volatile,
        CASE WHEN test_before IS NULL THEN regexp_like(test_id, unloaded) END AS did_not_load
    FROM before_patch b
    RIGHT JOIN (
        SELECT p.*, r.test_id, r.status, r.retries, r.volatile FROM compared p JOIN paired_results r ON r.slot = p.slot
    ) p ON p.instance_id = b.instance_id AND p.test_id = b.test_before
    UNION ALL
    SELECT
        attempt_id, run, model, instance_id, phase, test_id,
        status_before, CASE WHEN completed THEN 'missing' ELSE 'not_run' END, 'baseline', volatile, false
    FROM gone
    UNION ALL
    SELECT
        p.attempt_id, p.run, p.model, p.instance_id, p.phase, t.test_id,
        t.status_before, CASE WHEN t.retries = 0 THEN t.status END, 'dataset', t.volatile, false
    FROM patched p
    JOIN listed_results t ON t.slot = p.slot
    WHERE p.completed_before IS NULL
)
SELECT
    attempt_id, run, model, instance_id, phase, test_id, status_before, status_after,
    {rules/transition.sql} AS transition, basis, volatile, did_not_load IS TRUE AS did_not_load
FROM pairs
