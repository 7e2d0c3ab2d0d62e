-- A FAIL_TO_PASS name that is no evidence of the fix, with what shows that.
--
-- It passes with no patch, in a baseline or under a candidate's empty one, and fails in no such attempt. Or else five or
-- more different patches that do not resolve the task all pass it, and no attempt fails it.
SELECT
    instance_id, name,
    CASE
        WHEN unpatched > 0 THEN 'passes with an empty patch'
        ELSE 'passes under all ' || CAST(patches AS TEXT) || ' patches that fail the task'
    END AS detail
FROM (
    SELECT
        a.instance_id, c.name,
        count(*) FILTER (WHERE c.ok AND a.is_unpatched) AS unpatched,
        count(*) FILTER (WHERE NOT c.ok AND a.is_unpatched) AS unpatched_failures,
        count(*) FILTER (WHERE NOT c.ok) AS failures,
        count(DISTINCT CASE WHEN a.phase = 'candidate' AND a.cause = 'f2p_failed' THEN a.patch_digest END) AS patches
    FROM (SELECT *, phase = 'baseline' OR empty_patch IS TRUE AND phase = 'candidate' AS is_unpatched FROM stored.attempts) a
    JOIN stored.checks c ON c.slot = a.slot
    WHERE c.test_group = 'FAIL_TO_PASS' AND (c.ok OR c.status IN ('failed', 'error') OR a.is_unpatched AND c.status = 'missing')
    GROUP BY a.instance_id, c.name
)
WHERE unpatched > 0 AND unpatched_failures = 0 OR patches >= 5 AND failures = 0
