-- A gold attempt that is not resolved, with why that may not be the dataset's fault.
WITH failed AS (
    SELECT a.slot, a.instance_id, v.blame
    FROM (SELECT attempt_id, blame FROM verdicts WHERE phase = 'gold' AND resolved IS NOT TRUE) v
    JOIN stored.attempts a ON a.attempt_id = v.attempt_id
),
successes AS (
    SELECT instance_id, count(*) AS resolved
    FROM stored.attempts
    WHERE resolved AND phase <> 'baseline'
    GROUP BY instance_id
),
-- Of the failures whose error the log shows. A FAIL_TO_PASS test may be meant to fail on an import.
errors AS (
    SELECT
        a.slot,
        bool_and(f.category = 'network' OR f.category = 'import' AND a.cause = 'p2p_failed' OR s.test_id IS NOT NULL) AS are_foreign
    FROM stored.attempts a
    JOIN deciding_rows f ON f.slot = a.slot
    LEFT JOIN shared_errors s ON s.instance_id = a.instance_id AND s.test_id = f.test_id
    WHERE a.phase = 'gold' AND f.signature IS NOT NULL
    GROUP BY a.slot
)
SELECT
    g.slot,
    CASE
        WHEN s.resolved = 1 THEN 'another attempt resolves the task'
        WHEN s.resolved > 1 THEN CAST(s.resolved AS TEXT) || ' other attempts resolve the task'
        WHEN g.blame = 'environment' THEN 'the environment is to blame'
        WHEN g.blame = 'unknown' THEN 'the blame is unknown'
        WHEN e.are_foreign THEN 'its errors point to the environment'
    END AS excuse
FROM failed g
LEFT JOIN successes s ON s.instance_id = g.instance_id
LEFT JOIN errors e ON e.slot = g.slot
