-- `scored_attempts` with the official verdict as `resolved`. An attempt that was submitted and never run is unresolved.
SELECT * REPLACE (
    coalesce(swebench_resolved, CASE WHEN lists_from IS NOT NULL AND NOT has_log THEN false END) AS resolved,
    CASE WHEN swebench_resolved IS NOT NULL THEN 'swebench' END AS decided_by,
    CASE WHEN swebench_resolved THEN coalesce(concern, own_concern) END AS concern
)
FROM ({scored_attempts})
