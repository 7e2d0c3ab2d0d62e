-- A frame of the traceback of a decisive failure.
--
-- Of a chain of exceptions, it is the last one's. At most the innermost 100 are kept.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * test_id: The test, or the file or class that did not load. Null for a crash.
-- * depth: 0 where the exception was raised, and one more for each caller.
-- * file: Relative to the repository's root, if it is in the repository. Java and Go print only a file's name.
-- * file_line: The line in that file, from 1.
-- * function: The function, where the runner names it.
-- * source: The text of that line, stripped, where the runner shows it.
-- * in_project: False in an installed package, in the runner and in the language's own library.
SELECT
    a.attempt_id, a.run, a.model, a.instance_id,
    f.test_id, f.depth, f.file, f.file_line, f.function, f.source, f.in_project
FROM stored.attempts a
JOIN stored.frames f ON f.slot = a.slot
