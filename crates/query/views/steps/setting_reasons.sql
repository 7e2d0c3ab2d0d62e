-- A flaky test whose outcome follows one part of its setting, in runs that may differ in the other parts too.
--
-- A part fits if no value of it has both outcomes. Only a value that comes again is evidence, so ten runs with ten hash
-- seeds show nothing. A part also fits if the test never fails with its usual value, which is one worker or else the
-- commonest: a race need not fail each time, and three zones may each fail once. The best fit counts if chance gives it
-- once in forty, and gives any other part's fit twenty times as often.
WITH parts AS (
    SELECT flip, failed, 'hash_seed' AS reason, hash_seed AS value FROM flip_settings WHERE hash_seed IS NOT NULL
    UNION ALL
    SELECT flip, failed, 'time_zone', coalesce(time_zone, '') FROM flip_settings WHERE time_zone IS NOT NULL OR experiment IS NULL
    UNION ALL
    SELECT flip, failed, 'parallel', CAST(workers AS TEXT) FROM flip_settings
    UNION ALL
    SELECT flip, failed, 'order', CAST(sequence AS TEXT) FROM flip_settings WHERE sequence IS NOT NULL
),
counts AS (
    SELECT
        flip, reason, count(*) AS runs, count(*) FILTER (WHERE failed) AS failures,
        bool_or(failed) AS failed, bool_or(NOT failed) AS passed,
        row_number() OVER (
            PARTITION BY flip, reason ORDER BY reason = 'parallel' AND value = '1' DESC, count(*) DESC, bool_or(failed) DESC
        ) = 1 AS is_usual
    FROM parts
    GROUP BY flip, reason, value
),
exact AS (
    SELECT
        flip, reason,
        sum(CASE WHEN failed THEN runs - 1 ELSE 0 END) AS failed_again,
        sum(CASE WHEN passed THEN runs - 1 ELSE 0 END) AS passed_again
    FROM counts
    GROUP BY flip, reason
    HAVING bool_or(failed) AND bool_or(passed) AND NOT bool_or(failed AND passed)
),
unusual AS (
    SELECT flip, reason, sum(runs) AS runs, sum(failures) AS failures, sum(runs) FILTER (WHERE NOT is_usual) AS unusual_runs
    FROM counts
    GROUP BY flip, reason
    HAVING bool_or(failed) AND NOT bool_or(failed AND is_usual)
),
fits AS (
    SELECT flip, reason, (
{rules/repeat_chance.sql}
    ) AS chance
    FROM exact
    UNION ALL
    SELECT flip, reason, exp(sum(ln(CAST(unusual_runs - drawn AS DOUBLE) / (runs - drawn))))
    FROM (SELECT *, unnest(range(failures)) AS drawn FROM unusual)
    GROUP BY flip, reason
),
ranked AS (
    SELECT *, row_number() OVER best AS place, lead(chance, 1, 1e0) OVER best AS next_chance
    FROM (SELECT flip, reason, min(chance) AS chance FROM fits GROUP BY flip, reason)
    WINDOW best AS (PARTITION BY flip ORDER BY chance, reason)
)
SELECT flip, reason FROM ranked WHERE place = 1 AND chance <= 0.025 AND 20 * chance < next_chance
