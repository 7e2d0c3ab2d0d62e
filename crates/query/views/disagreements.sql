-- A graded attempt whose two verdicts differ, or whose own `report.json` says something else.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * resolved
-- * swebench_resolved
-- * published_resolved
-- * disagreement
SELECT attempt_id, run, model, instance_id, resolved, swebench_resolved, published_resolved, disagreement
FROM stored.attempts
WHERE resolved <> swebench_resolved OR published_resolved <> coalesce(swebench_resolved, resolved)
