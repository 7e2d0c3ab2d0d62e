-- A row of `findings` about a problem statement: a name that it should give, or the fix that it should not.
WITH unstated AS (
    SELECT instance_id, unnest(string_to_array(CAST(testsift_unstated_names AS TEXT), chr(10))) AS name, 0 AS attempts
    FROM stored.task_notes
    WHERE testsift_unstated_names IS NOT NULL
    UNION ALL
    SELECT instance_id, CAST(unstated_name AS TEXT), 1 FROM stored.attempts WHERE unstated_name IS NOT NULL
)
SELECT
    'needs_unstated_name' AS kind, instance_id, name,
    CASE sum(attempts)
        WHEN 0 THEN 'in gold and in the test patch'
        WHEN 1 THEN '1 attempt fails for want of it'
        ELSE CAST(sum(attempts) AS TEXT) || ' attempts fail for want of it'
    END AS detail
FROM unstated
GROUP BY instance_id, name
UNION ALL
SELECT 'statement_gives_fix', instance_id, NULL, testsift_given_fix FROM stored.task_notes WHERE testsift_given_fix IS NOT NULL
