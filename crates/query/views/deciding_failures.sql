-- A row of `failures` that helps to explain why its attempt is not resolved.
--
-- It is the decisive failure of a listed test that did not pass, or a collection error or crash that stopped the
-- tests. Tests in neither list often fail with every patch, and are left out, unless the attempt has no lists.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * phase
-- * test_id: The test, or the file or class that did not load. Null for a crash.
-- * kind
-- * exception
-- * message
-- * signature
-- * category
-- * location
-- * line: The line of the log that shows the exception, from 1.
SELECT
    attempt_id, run, model, instance_id, phase, test_id, kind, exception, message, signature, category, location, line
FROM deciding_failures_by_slot
