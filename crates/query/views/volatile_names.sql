-- A listed name that another run would spell differently: on its face, or as the logs show.
SELECT instance_id, name, min(test_group) AS test_group
FROM (
    SELECT instance_id, name, test_group FROM stored.expected WHERE regexp_like(name, {rules/made_up.sql})
    UNION ALL
    SELECT e.instance_id, e.name, e.test_group
    FROM volatile_ids v
    JOIN stored.expected e ON e.instance_id = v.instance_id AND e.name = v.test_id
    UNION ALL
    -- A candidate patch may have changed the tests.
    SELECT a.instance_id, c.name, c.test_group
    FROM stored.attempts a
    JOIN stored.checks c ON c.slot = a.slot
    WHERE c.caveat = 'volatile' AND a.phase = 'gold' AND a.completed
)
GROUP BY instance_id, name
