-- `flaky_faults` with the group of reruns.
WITH tests AS (
    SELECT
        first_value(f.flip ORDER BY
            e.reason IN ('drift', 'outage'), e.reason IN ('unknown', 'not_searched'), f.phase <> 'gold', f.runs DESC,
            f.phase, f.patch_digest
        ) AS flip,
        bool_or(f.phase <> 'candidate') FILTER (WHERE e.reason NOT IN ('drift', 'outage'))
            OR min(f.patch_digest) FILTER (WHERE e.reason NOT IN ('drift', 'outage'))
                <> max(f.patch_digest) FILTER (WHERE e.reason NOT IN ('drift', 'outage')) AS is_own
    FROM flips f
    JOIN flip_examples e ON e.flip = f.flip
    GROUP BY f.instance_id, f.test_id, CASE WHEN f.instance_id IS NULL THEN f.rerun_group END
),
-- A failure with one worker is the likeliest to come again, and the shortest command is the easiest to read.
commands AS (
    SELECT
        o.flip,
        first_value(a.slot ORDER BY a.experiment IS NULL, coalesce(a.workers, 1), length(a.command), a.path) AS slot
    FROM unsteady_attempts a
    JOIN flip_outcomes o ON o.slot = a.slot
    WHERE o.failed AND a.command IS NOT NULL
    GROUP BY o.flip
)
SELECT
    f.rerun_group, f.instance_id, f.patch_digest, f.phase, f.test_id, f.test_group,
    CASE WHEN e.reason IN ('drift', 'outage') THEN 'environment' WHEN t.is_own THEN 'test' ELSE 'patch' END AS fault,
    f.runs, f.passes, f.failures, f.retries, a.attempt_id, e.flipped_together, e.exception, e.message, a.path, e.line,
    e.reason,
    CASE e.reason
        WHEN 'drift' THEN d.packages
        WHEN 'order' THEN coalesce(h.culprit, CASE WHEN o.is_order AND o.stands_out THEN o.suspect END)
        WHEN 'hash_seed' THEN 'PYTHONHASHSEED=' || coalesce(r.hash_seed, a.hash_seed)
        WHEN 'time_zone' THEN 'TZ=' || coalesce(r.time_zone, a.time_zone)
        WHEN 'parallel' THEN 'workers=' || CAST(coalesce(r.workers, a.workers, 1) AS TEXT)
    END AS culprit,
    CASE WHEN e.reason IN ('order', 'network', 'timeout', 'unknown') THEN coalesce(h.culprit, o.suspect) END AS suspect,
    CASE WHEN e.reason IN ('order', 'network', 'timeout', 'unknown') THEN coalesce(h.role, o.suspect_role) END AS suspect_role,
    a.seed,
    -- A plugin may have chosen the order of a log that was made elsewhere, and only its seed repeats that.
    CASE
        WHEN e.reason = 'order' AND r.seed IS NULL AND r.experiment IS NULL THEN NULL
        WHEN e.reason NOT IN ('drift', 'outage') THEN r.command
    END AS reproduce
FROM tests t
JOIN flips f ON f.flip = t.flip
JOIN flip_examples e ON e.flip = f.flip
JOIN unsteady_attempts a ON a.slot = e.slot
LEFT JOIN drifts d ON d.flip = f.lead
LEFT JOIN order_suspects o ON o.flip = f.lead
LEFT JOIN held_culprits h ON h.flip = f.lead
LEFT JOIN (SELECT c.flip, a.* FROM commands c JOIN unsteady_attempts a ON a.slot = c.slot) r ON r.flip = f.flip
