-- How many attempts have a deciding failure of each category, and of each signature in it.
--
-- It reads `grouped_failures(group_key, attempt_id, instance_id, category, signature)`, and counts each group apart.
SELECT
    group_key, category, signature,
    CASE WHEN grouping(signature) = 0 THEN 'cluster' ELSE 'category' END AS kind,
    count(DISTINCT attempt_id) AS attempts,
    count(DISTINCT instance_id) AS instances,
    count(*) AS tests,
    min(attempt_id) AS example
FROM grouped_failures
GROUP BY GROUPING SETS ((group_key, category), (group_key, category, signature))
HAVING signature IS NOT NULL OR grouping(signature) = 1
