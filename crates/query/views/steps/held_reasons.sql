-- A flaky test, with the reason that runs with the rest held still show.
--
-- It is `random` if two runs with everything alike disagree. Otherwise the same setting must have given the same outcome
-- so often that chance does it once in fifty, and the reason is the one thing in which a pass and a failure differ.
WITH tests AS (
    SELECT
        flip, bool_or(passed AND failed) AS is_random,
        sum(CASE WHEN failed THEN runs - 1 ELSE 0 END) AS failed_again,
        sum(CASE WHEN passed THEN runs - 1 ELSE 0 END) AS passed_again
    FROM held_runs
    GROUP BY flip
),
changes AS (
    SELECT flip, 1 AS place, 'order' AS reason FROM held_runs
    GROUP BY flip, environment, hash_seed, time_zone HAVING bool_or(passed) AND bool_or(failed)
    UNION ALL
    SELECT flip, 2, 'hash_seed' FROM held_runs
    GROUP BY flip, environment, time_zone, sequence HAVING bool_or(passed) AND bool_or(failed)
    UNION ALL
    SELECT flip, 3, 'time_zone' FROM held_runs
    GROUP BY flip, environment, hash_seed, sequence HAVING bool_or(passed) AND bool_or(failed)
)
SELECT t.flip, CASE WHEN t.is_random THEN 'random' ELSE c.reason END AS reason
FROM tests t
JOIN (SELECT flip, first_value(reason ORDER BY place) AS reason FROM changes GROUP BY flip) c ON c.flip = t.flip
WHERE t.is_random OR (
{rules/repeat_chance.sql}
) <= 0.02
