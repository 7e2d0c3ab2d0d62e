-- A flaky test, with the other test whose place in the order fits its failures best.
--
-- It reads `searched(flip)`, and sets each of those against all the other tests of its runs.
--
-- A test fits if all the failures, or all the passes, are on one side: where it ran first, or where it did not. The
-- `chance` of that is Fisher's: that `hits` runs drawn from all of them lie among the `side`. It `is_order` if the chance
-- that any of the tests that were tried would fit so well is at most 5%. Tests that always move together count as one.
--
-- `pairs` has millions of rows. So a pair is one number, and so are its two counts, which is several times quicker.
WITH trials AS (
    SELECT t.*, CASE WHEN t.failed THEN (1::BIGINT << 32) + 1 ELSE 1 END AS weight
    FROM searched s
    JOIN order_trials t ON t.flip = s.flip
),
ran AS (
    SELECT r.slot, r.position, r.test_id
    FROM (SELECT DISTINCT slot FROM trials) t
    JOIN stored.results r ON r.slot = t.slot
    WHERE r.status <> 'skipped'
),
numbers AS (
    SELECT test_id, CAST(row_number() OVER (ORDER BY test_id) AS BIGINT) AS test FROM (SELECT DISTINCT test_id FROM ran)
),
pairs AS (
    SELECT (t.flip << 32) + r.test AS pair, sum(t.weight) AS counts, sum(t.mark) AS first_in
    FROM trials t
    JOIN (SELECT slot, position, test FROM numbers JOIN ran USING (test_id)) r ON r.slot = t.slot AND r.position < t.position
    GROUP BY 1
),
-- The tests that ran first equally often, and before equally many failures, fit equally well.
kinds AS (
    SELECT
        pair >> 32 AS flip, counts & 4294967295 AS firsts, counts >> 32 AS failed_after,
        min(pair & 4294967295) AS test, count(*) AS tests, count(DISTINCT first_in) AS movements
    FROM pairs
    GROUP BY 1, 2, 3
),
alike AS (
    SELECT k.*, t.runs, t.failures, sum(movements) OVER (PARTITION BY k.flip) AS tried
    FROM (SELECT DISTINCT flip, runs, failures FROM trials) t
    JOIN kinds k ON k.flip = t.flip AND k.firsts < t.runs
),
fits AS (
    SELECT
        flip, test, tests, tried, runs,
        CASE WHEN failed_after IN (failures, firsts) THEN 'polluter' ELSE 'setup' END AS role,
        CASE WHEN failed_after IN (failures, 0) THEN failures ELSE runs - failures END AS hits,
        CASE WHEN failed_after = failures THEN firsts WHEN failed_after IN (firsts, 0) THEN runs - firsts ELSE firsts END AS side
    FROM alike
    WHERE failed_after IN (failures, firsts, 0, firsts - (runs - failures))
),
chances AS (
    SELECT
        flip, test, tests, tried, role, hits = side AS is_exact,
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
    WINDOW best AS (PARTITION BY flip ORDER BY is_exact DESC, chance, test)
),
judged AS (
    SELECT
        flip, test, role AS suspect_role, is_exact, chance,
        2 * tried * chance <= 0.05 AS is_order,
        tests = 1 AND (is_exact AND NOT next_is_exact OR 20 * chance <= next_chance) AS stands_out
    FROM ranked
    WHERE place = 1
)
SELECT flip, test_id AS suspect, suspect_role, is_order, stands_out
FROM judged
JOIN numbers USING (test)
WHERE is_order OR is_exact AND stands_out AND chance <= 0.1
