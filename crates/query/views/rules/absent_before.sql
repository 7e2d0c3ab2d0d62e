-- The status of a test that no log from before the patch has. `unloaded` fits the tests of the files that stopped them.
CASE WHEN completed_before THEN 'missing' WHEN regexp_like(test_id, unloaded) THEN 'error' ELSE 'not_run' END
