-- A flaky test, with the other test whose place in the order fits its failures best.
--
-- It reads `searched(flip)`, and sets each of those against all the other tests of its runs.
--
-- A test fits if all the failures, or all the passes, are on one side: where it ran first, or where it did not. The
-- `chance` of that is Fisher's: that `hits` runs drawn from all of them lie among the `side`. It `is_order` if the chance
-- that any of the tests that were tried would fit so well is at most 5%. Tests that always move together count as one.
WITH others AS (
    SELECT
        t.flip, t.runs, t.failures, r.test_id,
        count(*) AS firsts, count(*) FILTER (WHERE t.failed) AS failed_after, sum(t.mark) AS first_in
    FROM searched s
    JOIN order_trials t ON t.flip = s.flip
    JOIN stored.results r ON r.slot = t.slot AND r.position < t.position
    WHERE r.status <> 'skipped'
    GROUP BY 1, 2, 3, 4
),
alike AS (
    SELECT
        flip, runs, failures, firsts, failed_after, min(test_id) AS test_id, count(*) AS tests,
        count(*) OVER (PARTITION BY flip) AS tried
    FROM others
    WHERE firsts < runs
    GROUP BY flip, runs, failures, firsts, failed_after, first_in
),
fits AS (
    SELECT
        flip, test_id, tests, tried, runs,
        CASE WHEN failed_after IN (failures, firsts) THEN 'polluter' ELSE 'setup' END AS role,
        CASE WHEN failed_after IN (failures, 0) THEN failures ELSE runs - failures END AS hits,
        CASE WHEN failed_after = failures THEN firsts WHEN failed_after IN (firsts, 0) THEN runs - firsts ELSE firsts END AS side
    FROM alike
    WHERE failed_after IN (failures, firsts, 0, firsts - (runs - failures))
),
chances AS (
    SELECT
        flip, test_id, tests, tried, role, hits = side AS is_exact,
        exp(sum(ln(CAST(side - drawn AS DOUBLE) / (runs - drawn)))) AS chance
    FROM (SELECT *, unnest(range(hits)) AS drawn FROM fits)
    GROUP BY 1, 2, 3, 4, 5, 6
),
ranked AS (
    SELECT
        *,
        row_number() OVER best AS place,
        lead(chance, 1, 1.0) OVER best AS next_chance,
        lead(is_exact, 1, false) OVER best AS next_is_exact
    FROM chances
    WINDOW best AS (PARTITION BY flip ORDER BY is_exact DESC, chance, test_id)
),
judged AS (
    SELECT
        flip, test_id AS suspect, role AS suspect_role, is_exact, chance,
        2 * tried * chance <= 0.05 AS is_order,
        tests = 1 AND (is_exact AND NOT next_is_exact OR 20 * chance <= next_chance) AS stands_out
    FROM ranked
    WHERE place = 1
)
SELECT flip, suspect, suspect_role, is_order, stands_out FROM judged WHERE is_order OR is_exact AND stands_out AND chance <= 0.1
