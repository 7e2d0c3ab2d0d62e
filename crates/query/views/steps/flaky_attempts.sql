-- An attempt that would be resolved but for tests in `known_flaky`, each of which fails as it is known to.
--
-- An empty patch is left out, since it has earned no second chance.
SELECT k.slot
FROM (
    SELECT a.slot, a.sole_failures, k.test_id, k.exceptions
    FROM known_flaky k
    JOIN stored.attempts a ON a.instance_id = k.instance_id
    WHERE a.cause IN ('f2p_failed', 'p2p_failed') AND a.blame IN ('patch', 'unknown')
        AND a.phase <> 'baseline' AND a.empty_patch IS NOT TRUE AND a.sole_failures IS NOT NULL
) k
JOIN stored.failures f ON f.slot = k.slot AND f.test_id = k.test_id
WHERE f.deciding AND (f.exception IS NULL OR array_has_any(k.exceptions, [CAST(f.exception AS TEXT), '']))
GROUP BY k.slot
HAVING count(*) = max(k.sole_failures)
