-- A failure of a test, a subtest, a try, a collection or the runner itself.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * test_id: The test, or the file or class that did not load. Null for a crash.
-- * kind: `test`, `subtest`, `retry`, `collection` or `crash`.
-- * exception: The class without its module. Null where the log cuts or omits it.
-- * message: The first line of the exception's message.
-- * signature: The failure with strings, numbers, addresses and temporary paths masked, so that like ones are equal.
-- * category: The first failure rule that matches, such as `assertion`, `import` or `network`.
-- * location: The innermost frame in the project, as `path:line`.
-- * line: The line of the log that shows the exception, from 1.
-- * decisive: Whether this is the failure that decided its test's status.
SELECT
    a.attempt_id, a.run, a.model, a.instance_id,
    f.test_id, f.kind, f.exception, f.message, f.signature, f.category, f.location, f.line, f.decisive
FROM stored.attempts a
JOIN stored.failures f ON f.slot = a.slot
