-- A graded attempt whose verdict is not swebench 5.0.2's, or not the one that its own harness published.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * resolved
-- * swebench_resolved
-- * published_resolved
-- * disagreement: Why, as a fixed phrase, a colon and the particulars. It is never null.
SELECT
    attempt_id, run, model, instance_id, resolved, swebench_resolved, published_resolved,
    coalesce(
        disagreement, published_disagreement, 'unknown: an earlier release graded it; `testsift ingest` finds the reason'
    ) AS disagreement
FROM stored.attempts
WHERE resolved <> swebench_resolved OR published_resolved <> resolved OR coalesce(disagreement, published_disagreement) IS NOT NULL
