-- An instance and an environment, with what the attempts at it in like environments show.
--
-- Two environments are alike if one layout found their logs, and no version that both show differs. Only the attempts
-- of format 1 have no `environment`.
WITH attempts AS (
    SELECT
        *,
        -- A gold attempt that never reached the tests, or whose log does not tell, says nothing about them.
        phase = 'gold' AND outcome IS NOT NULL AND (
            resolved OR cause NOT IN ('empty_patch', 'no_log', 'unreadable_log', 'environment_error', 'patch_apply_failed')
        ) AS is_gold
    FROM stored.attempts
    WHERE lists_from IS NOT NULL
),
environments AS (
    SELECT
        instance_id, environment, layout, python_minor, runner_digest, installed_digest,
        bool_or(resolved) FILTER (WHERE is_gold) AS gold_resolved,
        min(cause) FILTER (WHERE is_gold) AS first_cause,
        max(cause) FILTER (WHERE is_gold) AS last_cause,
        min(exception) FILTER (WHERE is_gold) AS exception,
        min(failing_digest) FILTER (WHERE is_gold) AS failing_digest,
        max(f2p_passed) FILTER (WHERE is_gold) AS f2p_passed,
        max(p2p_passed) FILTER (WHERE is_gold) AS p2p_passed,
        max(f2p_passed + p2p_passed + CAST(outcome <> 'not_run' AS INT)) AS reach
    FROM attempts
    GROUP BY instance_id, environment, layout, python_minor, runner_digest, installed_digest
)
SELECT
    own.instance_id, coalesce(own.environment, 0) AS environment,
    bool_or(other.gold_resolved) AS gold_resolved,
    min(other.first_cause) AS first_cause,
    max(other.last_cause) AS last_cause,
    min(other.exception) AS exception,
    min(other.failing_digest) AS failing_digest,
    max(other.f2p_passed) AS f2p_passed,
    max(other.p2p_passed) AS p2p_passed,
    -- How far the best of them got: one for running the tests, and one for each listed test that passed.
    max(other.reach) AS reach
FROM environments own
JOIN environments other ON other.instance_id = own.instance_id
WHERE (own.layout <> other.layout) IS NOT TRUE AND {rules/no_version_differs.sql}
GROUP BY 1, 2
