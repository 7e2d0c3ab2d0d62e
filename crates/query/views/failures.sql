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
--   The name of a missing module, attribute or keyword is kept.
--   Where that leaves nothing, as in a bare `AssertionError`, it has the shape of the source line.
-- * category: The first failure rule that matches, such as `assertion`, `import` or `network`.
-- * location: The innermost frame in the project, as `path:line`, relative to the repository's root.
-- * line: The line of the log that shows the exception, from 1.
-- * decisive: Whether this is the failure that decided its test's status.
-- * source: The line of code at `location`, stripped, where the log shows it.
-- * detail: The whole message, to 8 kB.
-- * in_patch: Whether `location` is a line that the patch added. Null where either is unknown.
SELECT
    a.attempt_id, a.run, a.model, a.instance_id,
    f.test_id, f.kind, f.exception, f.message, f.signature, f.category, f.location, f.line, f.decisive,
    f.source, f.detail, f.in_patch
FROM stored.attempts a
JOIN stored.failures f ON f.slot = a.slot
