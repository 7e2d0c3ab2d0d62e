-- A result under an id that is the same in every run: its own, or else its pattern.
--
-- pytest calls a test `xfailed` under `xfail(run=False)` too, and grading does not take that for a pass. Of the tests
-- that share a pattern, the worst status counts, which is the first in the alphabet.
SELECT slot, test_id, CASE WHEN never_ran THEN 'skipped' ELSE status END AS status, retries, false AS volatile
FROM stored.results
WHERE has_pattern IS NOT TRUE
UNION ALL
SELECT
    p.slot,
    CASE WHEN v.test_id IS NULL THEN p.test_id ELSE p.pattern END,
    min(CASE WHEN p.never_ran THEN 'skipped' ELSE p.status END),
    max(p.retries),
    bool_or(v.test_id IS NOT NULL)
FROM volatile_ids v
RIGHT JOIN (
    SELECT a.instance_id, p.* FROM stored.attempts a JOIN stored.id_patterns p ON p.slot = a.slot WHERE p.is_doctest IS NOT TRUE
) p ON p.instance_id = v.instance_id AND p.test_id = v.test_id
GROUP BY 1, 2
UNION ALL
-- A doctest's id holds its line, which a patch moves. It goes by the id that it has under gold.
SELECT
    p.slot,
    first_value(p.test_id) OVER (PARTITION BY a.instance_id, p.pattern ORDER BY a.phase = 'gold' DESC, a.phase = 'baseline', p.slot),
    p.status, p.retries, false
FROM stored.attempts a
JOIN stored.id_patterns p ON p.slot = a.slot
WHERE p.is_doctest
