-- `deciding_failures` with the slot, by which a query reads the rows of a few attempts and no others.
SELECT
    a.slot, a.attempt_id, a.run, a.model, a.instance_id, a.phase,
    f.test_id, f.kind, f.exception, f.message, f.signature, f.category, f.location, f.line, f.source, f.detail, f.in_patch,
    f.agent_saw
FROM stored.attempts a
JOIN deciding_rows f ON f.slot = a.slot
