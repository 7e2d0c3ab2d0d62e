-- A completed attempt, with the group of reruns that it is in.
--
-- Within one query, two sets of attempts are the same if their `mark`s have the same sum.
SELECT
    a.slot, a.attempt_id, a.path, a.run, a.model, a.seed, a.environment, a.python_version,
    a.hash_seed, a.time_zone, a.workers, a.sequence, a.command, a.template, a.experiment, a.set_aside,
    g.instance_id, g.patch_digest, g.phase, g.rerun_group, g.reruns, g.unsteady,
    CAST(random() * 1e12 AS BIGINT) AS mark
FROM rerun_groups g
JOIN completed_attempts a ON a.instance_key = coalesce(g.instance_id, '') AND a.phase = g.phase AND a.patch_key = g.patch_key
