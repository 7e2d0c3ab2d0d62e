-- A version that an attempt's log shows: of the language, the runner, its plugins, or what pip, conda, uv or npm lists.
--
-- A log shows only some of what is installed, so a package that has no row may be there all the same.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * name: In lower case, and with `-` for `_`. pytest names its plugins without `pytest-`.
-- * version: As it is printed. Of two, the later counts.
-- * line: The line of the log that shows it, from 1.
-- * is_project: Whether it is the package under test, whose version says nothing about the environment.
SELECT a.attempt_id, a.run, a.model, a.instance_id, p.name, p.version, p.line, p.is_project
FROM stored.attempts a
JOIN stored.packages p ON p.slot = a.slot
