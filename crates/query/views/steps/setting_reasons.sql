-- A flaky test whose outcome follows one part of its setting, in runs that may differ in the other parts too.
--
-- A part fits if no value of it has both outcomes. Only a value that comes again is evidence, so ten runs with ten hash
-- seeds show nothing. Workers also fit if every failure had several, since a race need not fail each time. The best fit
-- counts if chance gives it once in fifty, and gives any other part's fit twenty times as often.
WITH parts AS (
    SELECT flip, failed, 'hash_seed' AS reason, hash_seed AS value FROM flip_settings WHERE hash_seed IS NOT NULL
    UNION ALL
    SELECT flip, failed, 'time_zone', coalesce(time_zone, '') FROM flip_settings WHERE time_zone IS NOT NULL OR experiment IS NULL
    UNION ALL
    SELECT flip, failed, 'parallel', CAST(workers AS TEXT) FROM flip_settings
    UNION ALL
    SELECT flip, failed, 'order', CAST(sequence AS TEXT) FROM flip_settings WHERE sequence IS NOT NULL
),
exact AS (
    SELECT
        flip, reason,
        sum(CASE WHEN failed THEN runs - 1 ELSE 0 END) AS failed_again,
        sum(CASE WHEN passed THEN runs - 1 ELSE 0 END) AS passed_again
    FROM (
        SELECT flip, reason, count(*) AS runs, bool_or(failed) AS failed, bool_or(NOT failed) AS passed
        FROM parts
        GROUP BY flip, reason, value
    )
    GROUP BY flip, reason
    HAVING bool_or(failed) AND bool_or(passed) AND NOT bool_or(failed AND passed)
),
fits AS (
    SELECT flip, reason, (
{rules/repeat_chance.sql}
    ) AS chance
    FROM exact
    UNION ALL
    SELECT flip, 'parallel', power(avg(CASE WHEN workers > 1 THEN 1e0 ELSE 0e0 END), sum(CASE WHEN failed THEN 1e0 ELSE 0e0 END))
    FROM flip_settings
    GROUP BY flip
    HAVING bool_or(failed) AND NOT bool_or(failed AND workers = 1)
),
ranked AS (
    SELECT *, row_number() OVER best AS place, lead(chance, 1, 1e0) OVER best AS next_chance
    FROM (SELECT flip, reason, min(chance) AS chance FROM fits GROUP BY flip, reason)
    WINDOW best AS (PARTITION BY flip ORDER BY chance, reason)
)
SELECT flip, reason FROM ranked WHERE place = 1 AND chance <= 0.02 AND 20 * chance < next_chance
