-- A completed attempt or experiment, with what its reruns have in common: `instance_key`, `phase` and `patch_key`.
--
-- A gold or baseline attempt that came without its patch had the one patch of that phase. Any other attempt whose
-- instance or patch is unknown has no rerun.
SELECT
    *,
    coalesce(instance_id, '') AS instance_key,
    CASE
        WHEN instance_id IS NULL OR phase = 'candidate' AND patch_digest IS NULL THEN 'slot ' || CAST(slot AS TEXT)
        WHEN patch_digest IS NULL OR phase = 'gold' AND matches_gold OR patch_digest = 'empty' AND phase = 'baseline' THEN ''
        ELSE patch_digest
    END AS patch_key
FROM stored.attempts_and_experiments
WHERE completed
