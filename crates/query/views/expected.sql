-- A name in one of a task's two lists.
--
-- * instance_id
-- * test_group: `FAIL_TO_PASS` or `PASS_TO_PASS`.
-- * name: The name, as the list spells it.
-- * form: `id`, `docstring`, `truncated` (cut at a space) or `junk` (no test at all). Null if the list comes from a
--   `report.json`.
SELECT instance_id, test_group, name, form FROM stored.expected
UNION ALL
SELECT DISTINCT a.instance_id, c.test_group, c.name, CAST(NULL AS TEXT) AS form
FROM stored.attempts a
JOIN stored.checks c ON c.slot = a.slot
WHERE a.lists_from = 'report.json'
    AND a.instance_id IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM stored.tasks t WHERE t.instance_id = a.instance_id)
