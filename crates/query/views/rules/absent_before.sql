-- The status of a test that no log from before the patch has, by how far those runs got.
CASE
    WHEN regexp_like(test_id, unfinished) THEN 'error'
    WHEN regexp_like(test_id, unloaded) THEN CASE WHEN completed_before THEN 'missing' ELSE 'error' END
    WHEN whole_runs > 0 OR regexp_like(test_id, finished) THEN 'missing'
    ELSE 'not_run'
END
