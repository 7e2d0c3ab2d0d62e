-- How many attempts have a deciding failure of each category, and of each signature in it.
--
-- It reads `grouped_attempts(slot, group_key, attempt_id, instance_id)`, and counts each group apart. It counts in
-- steps, from an attempt to an instance to all, because a set of ids for each signature takes far more memory.
WITH by_instance AS (
    SELECT group_key, category, signature, is_cluster, instance_id, count(*) AS attempts, sum(tests) AS tests, min(attempt_id) AS example
    FROM grouped_attempts a
    JOIN attempt_clusters f ON f.slot = a.slot
    WHERE signature IS NOT NULL OR NOT is_cluster
    GROUP BY 1, 2, 3, 4, 5
)
SELECT
    group_key, category, signature,
    CASE WHEN is_cluster THEN 'cluster' ELSE 'category' END AS kind,
    sum(attempts) AS attempts, count(instance_id) AS instances, sum(tests) AS tests, min(example) AS example
FROM by_instance
GROUP BY group_key, category, signature, is_cluster
