-- A flaky test that moves about in the order, with the `chance` that a given other test would fit its failures exactly.
--
-- Order `can_be_shown` if that chance is small enough for `rules/order_search.sql`, with so many other tests to try.
WITH movers AS (
    SELECT flip, rerun_group, runs, failures, round(lean, 6) AS lean, max(position) AS latest FROM order_trials GROUP BY 1, 2, 3, 4, 5
),
chances AS (
    SELECT flip, rerun_group, lean, latest, exp(sum(ln(CAST(failures - drawn AS DOUBLE) / (runs - drawn)))) AS chance
    FROM (SELECT *, unnest(range(failures)) AS drawn FROM movers)
    GROUP BY 1, 2, 3, 4
)
SELECT flip, rerun_group, lean, chance, 2 * latest * chance <= 0.05 AS can_be_shown FROM chances
