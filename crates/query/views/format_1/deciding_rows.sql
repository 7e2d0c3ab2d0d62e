-- `deciding_rows` in a store of format 1 that is read as it lies, whose rows do not say which decide.
SELECT f.*
FROM stored.attempts a
JOIN stored.failures f ON f.slot = a.slot
LEFT JOIN (SELECT DISTINCT slot, test_id FROM stored.checks WHERE NOT ok AND matches > 0) unmet
    ON unmet.slot = f.slot AND unmet.test_id = f.test_id
WHERE a.resolved IS NOT TRUE AND CASE
    WHEN f.kind IN ('collection', 'crash') THEN coalesce(a.cause NOT IN ('f2p_failed', 'p2p_failed'), true)
    ELSE f.decisive AND (unmet.slot IS NOT NULL OR coalesce(a.lists_from, 'none') = 'none')
END
