-- A flaky test that fails exactly when one of `order_culprits` ran first, or exactly when it did not.
WITH places AS (
    SELECT a.rerun_group, r.slot, r.test_id, r.position
    FROM order_culprits c
    JOIN unsteady_attempts a ON a.rerun_group = c.rerun_group
    JOIN stored.results r ON r.slot = a.slot AND r.test_id = c.test_id
    WHERE r.status <> 'skipped'
),
fits AS (
    SELECT t.flip, t.rerun_group, p.test_id, bool_or(t.failed) AS is_polluter
    FROM places p
    JOIN order_trials t ON t.slot = p.slot AND p.position < t.position
    GROUP BY t.flip, t.rerun_group, p.test_id, t.runs, t.failures
    HAVING bool_and(t.failed) AND count(*) = t.failures OR NOT bool_or(t.failed) AND count(*) = t.runs - t.failures
),
culprits AS (SELECT *, count(*) OVER (PARTITION BY rerun_group) AS tried FROM order_culprits)
SELECT
    f.flip, min(f.test_id) AS suspect,
    CASE WHEN first_value(f.is_polluter ORDER BY f.test_id) THEN 'polluter' ELSE 'setup' END AS suspect_role,
    count(*) = 1 AND bool_and(c.stands_out) AS stands_out
FROM fits f
JOIN culprits c ON c.rerun_group = f.rerun_group AND c.test_id = f.test_id
JOIN order_movers m ON m.flip = f.flip
WHERE 2 * c.tried * m.chance <= 0.05
GROUP BY f.flip
