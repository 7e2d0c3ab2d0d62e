-- A file in a task's reference patch.
--
-- * instance_id
-- * file: Its path, which is the new one if it is renamed.
-- * added
-- * removed
-- * hunks
-- * role
SELECT instance_id, file, added, removed, hunks, role FROM stored.gold_files
