-- An attempt, with whether it was tested: false for one that was submitted and never run.
SELECT *, has_test_output OR coalesce(cause NOT IN ('empty_patch', 'no_log'), true) AS has_log FROM concerned_attempts
