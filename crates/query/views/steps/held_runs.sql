-- The runs of a flaky test that had one worker and the same command, packages, hash seed, time zone and order.
SELECT
    flip, environment, hash_seed, time_zone, sequence,
    count(*) AS runs, bool_or(failed) AS failed, bool_or(NOT failed) AS passed,
    min(slot) AS slot, min(position) AS position, bool_or(experiment) AS experiment
FROM flip_settings
WHERE hash_seed IS NOT NULL AND time_zone IS NOT NULL AND sequence IS NOT NULL
GROUP BY flip, environment, hash_seed, time_zone, sequence
