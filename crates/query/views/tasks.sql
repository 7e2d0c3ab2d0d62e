-- An instance, once.
--
-- The datasets' other short columns follow these, as text.
--
-- * instance_id
-- * datasets: The datasets that define it, joined by commas; `report.json` if only an attempt's report does.
-- * repo: The repository.
-- * version: The repository's version.
-- * log_parser: The task's parser in the official grader.
-- * eval_type: The official way of counting, where the dataset gives one.
-- * patch_digest: Of the gold patch.
-- * test_files: The files that the test patch touches, one per line.
SELECT * FROM stored.tasks
UNION ALL BY NAME
SELECT DISTINCT a.instance_id, 'report.json' AS datasets
FROM stored.attempts a
WHERE a.lists_from = 'report.json'
    AND a.instance_id IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM stored.tasks t WHERE t.instance_id = a.instance_id)
