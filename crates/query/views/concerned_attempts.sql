-- An attempt with its `concern`: the first kind that speaks against its pass, if it is resolved.
SELECT a.*, CASE WHEN a.resolved THEN coalesce(a.own_concern, b.kind) END AS concern
FROM (SELECT DISTINCT slot, 'breaks_unlisted' AS kind FROM unlisted_breaks) b
RIGHT JOIN stored.attempts a ON a.slot = b.slot
