-- A row of `failures` that helps to explain why its attempt is not resolved.
--
-- It is the decisive failure of a listed test that did not pass, or a collection error or crash that stopped the
-- tests. Tests in neither list often fail with every patch, and are left out, unless the attempt has no lists.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * phase
-- * test_id: The test, or the file or class that did not load. Null for a crash.
-- * kind
-- * exception
-- * message
-- * signature
-- * category
-- * location
-- * line: The line of the log that shows the exception, from 1.
SELECT
    a.attempt_id, a.run, a.model, a.instance_id, a.phase,
    f.test_id, f.kind, f.exception, f.message, f.signature, f.category, f.location, f.line
FROM stored.attempts a
JOIN stored.failures f ON f.slot = a.slot
LEFT JOIN (SELECT DISTINCT slot, test_id FROM stored.checks WHERE NOT ok AND matches > 0) unmet
    ON unmet.slot = f.slot AND unmet.test_id = f.test_id
WHERE a.resolved IS NOT TRUE AND CASE
    WHEN f.kind IN ('collection', 'crash') THEN coalesce(a.cause NOT IN ('f2p_failed', 'p2p_failed'), true)
    ELSE f.decisive AND (unmet.slot IS NOT NULL OR coalesce(a.lists_from, 'none') = 'none')
END
