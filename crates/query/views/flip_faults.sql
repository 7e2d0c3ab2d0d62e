-- `flaky_faults` with the group of reruns.
WITH spread AS (
    SELECT instance_id, test_id, bool_or(phase <> 'candidate') OR min(patch_digest) <> max(patch_digest) AS is_own
    FROM flips f
    JOIN flip_examples e ON e.flip = f.flip
    WHERE e.reason NOT IN ('drift', 'outage')
    GROUP BY instance_id, test_id
)
SELECT
    f.rerun_group, f.instance_id, f.patch_digest, f.phase, f.test_id, f.test_group,
    CASE WHEN e.reason IN ('drift', 'outage') THEN 'environment' WHEN s.is_own THEN 'test' ELSE 'patch' END AS fault,
    f.runs, f.passes, f.failures, f.retries, a.attempt_id, e.flipped_together, e.exception, e.message, a.path, e.line,
    e.reason,
    CASE WHEN e.reason = 'drift' THEN d.packages WHEN e.reason = 'order' AND o.stands_out THEN o.suspect END AS culprit,
    CASE WHEN e.reason NOT IN ('drift', 'outage') THEN o.suspect END AS suspect,
    CASE WHEN e.reason NOT IN ('drift', 'outage') THEN o.suspect_role END AS suspect_role,
    a.seed
FROM flips f
JOIN flip_examples e ON e.flip = f.flip
JOIN unsteady_attempts a ON a.slot = e.slot
LEFT JOIN drifts d ON d.flip = f.lead
LEFT JOIN order_suspects o ON o.flip = f.lead
LEFT JOIN spread s ON (s.instance_id IS NOT DISTINCT FROM f.instance_id) AND (s.test_id IS NOT DISTINCT FROM f.test_id)
