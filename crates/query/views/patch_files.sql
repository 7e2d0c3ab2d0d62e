-- A file in an attempt's patch.
--
-- Lines are counted as git counts them or, where a hunk's header miscounts, by their signs.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * file: Its path, which is the new one if it is renamed.
-- * added: How many lines are added.
-- * removed: How many lines are removed.
-- * hunks: How many hunks it has.
-- * role: `source`, `test`, `config`, `docs` or `other`, going by its path.
-- * in_gold: Whether the task's reference patch touches it too. Null where no dataset gives that patch.
SELECT a.attempt_id, a.run, a.model, a.instance_id, p.file, p.added, p.removed, p.hunks, p.role, p.in_gold
FROM stored.attempts a
JOIN stored.patch_files p ON p.slot = a.slot
