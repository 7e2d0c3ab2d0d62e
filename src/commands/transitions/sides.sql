-- The attempts on the two sides: the runs $before and $after, or else the baseline and gold phases.
--
-- A log that does not name its passing tests is not complete for this purpose: they would all count as failing.
SELECT slot, attempt_id, instance_id, patch_digest, missing_flag, completed AND missing_flag IS NULL AS completed, is_after
FROM (
    SELECT
        *,
        CASE
            WHEN run = $after OR run || '/' || model = $after THEN true
            WHEN run = $before OR run || '/' || model = $before THEN false
            WHEN $after IS NULL AND phase = 'gold' THEN true
            WHEN $before IS NULL AND phase = 'baseline' THEN false
        END AS is_after
    FROM stored.attempts
    WHERE instance_id IS NOT NULL AND ($instance IS NULL OR instance_id = $instance)
)
WHERE is_after IS NOT NULL
