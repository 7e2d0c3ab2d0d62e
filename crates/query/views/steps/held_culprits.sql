-- A test that depends on the order, with the one test that changes its outcome in experiments that were each repeated.
--
-- `pytest a.py::victim` passes, and `pytest b.py::polluter a.py::victim` fails. Where an experiment's log shows no order,
-- as under `pytest -q`, all of its tests count as having run first.
WITH repeated AS (
    SELECT r.* FROM held_reasons h JOIN held_runs r ON r.flip = h.flip
    WHERE h.reason = 'order' AND r.runs > 1 AND (r.experiment OR NOT r.experiment AND r.position IS NOT NULL)
),
pairs AS (
    SELECT f.flip, f.slot AS failing, p.slot AS passing, f.position AS failed_at, p.position AS passed_at
    FROM repeated f
    JOIN repeated p ON p.flip = f.flip AND p.environment = f.environment AND p.hash_seed = f.hash_seed AND p.time_zone = f.time_zone
    WHERE f.failed AND p.passed AND (f.experiment OR p.experiment)
),
sides AS (
    SELECT flip, failing, passing, failing AS slot, failed_at AS position, 1 AS side FROM pairs
    UNION ALL
    SELECT flip, failing, passing, passing AS slot, passed_at, -1 FROM pairs
),
earlier AS (
    SELECT s.flip, s.failing, s.passing, r.test_id, sum(s.side) AS side
    FROM sides s
    JOIN stored.results r ON r.slot = s.slot
    WHERE s.position IS NULL OR r.position < s.position
    GROUP BY 1, 2, 3, 4
),
single AS (
    SELECT flip, count(*) AS tests, min(test_id) FILTER (WHERE side <> 0) AS culprit, sum(side) AS side
    FROM earlier
    GROUP BY flip, failing, passing
    HAVING sum(abs(side)) = 1
)
SELECT
    flip, first_value(culprit ORDER BY tests, culprit) AS culprit,
    CASE WHEN first_value(side ORDER BY tests, culprit) > 0 THEN 'polluter' ELSE 'setup' END AS role
FROM single
GROUP BY flip
