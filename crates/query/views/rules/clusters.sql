-- How many attempts have a deciding failure of each category, and of each signature in it.
--
-- It reads `grouped_attempts(slot, group_key, attempt_id, instance_id)`, and counts each group apart. It counts in
-- steps, from an attempt to an instance to all, because a set of ids for each signature takes far more memory.
WITH by_attempt AS (
    SELECT slot, category, signature, grouping(signature) = 0 AS is_cluster, sum(tests) AS tests
    FROM (
        SELECT f.slot, f.tests, coalesce(w.category, f.category) AS category, coalesce(w.signature, f.signature) AS signature
        FROM whole_signatures w
        RIGHT JOIN (SELECT slot, category, signature, count(*) AS tests FROM deciding_rows GROUP BY 1, 2, 3) f
            ON f.signature = w.cut
    )
    GROUP BY GROUPING SETS ((slot, category), (slot, category, signature))
),
by_instance AS (
    SELECT group_key, category, signature, is_cluster, instance_id, count(*) AS attempts, sum(tests) AS tests, min(attempt_id) AS example
    FROM grouped_attempts a
    JOIN by_attempt f ON f.slot = a.slot
    WHERE signature IS NOT NULL OR NOT is_cluster
    GROUP BY 1, 2, 3, 4, 5
)
SELECT
    group_key, category, signature,
    CASE WHEN is_cluster THEN 'cluster' ELSE 'category' END AS kind,
    sum(attempts) AS attempts, count(instance_id) AS instances, sum(tests) AS tests, min(example) AS example
FROM by_instance
GROUP BY group_key, category, signature, is_cluster
