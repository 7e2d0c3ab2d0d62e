-- Another short column of a rollout, such as `step` or `group_id`.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * name: The column's name. One inside an object has a dot: `info.step`.
-- * value: Its cell, as text.
-- * number: That as a number, if it is one.
SELECT a.attempt_id, a.run, a.model, a.instance_id, l.name, l.value, l.number
FROM stored.attempts a
JOIN stored.labels l ON l.slot = a.slot
