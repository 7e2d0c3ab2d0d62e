-- An attempt whose patch is known, with its text.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * patch: The diff, as it was submitted.
SELECT a.attempt_id, a.run, a.model, a.instance_id, p.patch
FROM stored.attempts a
JOIN stored.patches p ON p.slot = a.slot
