-- An attempt that failed a listed test which is flaky under any patch.
SELECT DISTINCT c.attempt_id, c.run, c.model
FROM flaky_tests f JOIN checks c ON c.instance_id = f.instance_id AND c.test_id = f.test_id
WHERE NOT c.ok
