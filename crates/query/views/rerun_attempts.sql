-- A completed attempt, with the group of reruns that it is in: one instance, one patch, one phase.
--
-- `unsteady` is false where no test of the group can be flaky, which spares reading its results.
SELECT
    slot, attempt_id, path, run, model, instance_id, patch_digest, phase,
    min(slot) OVER reruns AS rerun_group,
    count(*) OVER reruns AS reruns,
    min(failing_digest) OVER reruns <> max(failing_digest) OVER reruns OR max(retried_tests) OVER reruns > 0 AS unsteady
FROM stored.attempts
WHERE completed
-- An attempt whose instance or patch is unknown is a group of its own. One that is declared gold has the one gold patch.
WINDOW reruns AS (
    PARTITION BY instance_id, patch_digest, phase,
        CASE WHEN instance_id IS NULL OR (patch_digest IS NULL AND coalesce(declared_phase, '') <> 'gold') THEN slot END
)
