-- How far a group of attempts from before the patch got. A test has killed them only if it killed them all.
bool_and(completed) AS completed_before,
count(*) FILTER (WHERE completed AND may_have_stopped IS NOT TRUE) AS whole_runs,
max(unloaded) AS unloaded,
CASE WHEN count(unfinished) = count(*) AND min(unfinished) = max(unfinished) THEN max(unfinished) END AS unfinished,
max(finished) AS finished
