-- An attempt, with whether its verdict, if it has one, comes from a log: false for one that was submitted and never run.
SELECT *, has_test_output OR coalesce(cause NOT IN ('empty_patch', 'no_log'), true) AS has_log FROM stored.attempts
