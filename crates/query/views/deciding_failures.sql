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
-- * signature: As in `failures`, but one that pytest cut at the terminal's edge takes the longest form that the store
--   has of it. If it could go on in two ways, it takes the longest cut form that leaves both open.
-- * category
-- * location
-- * line: The line of the log that shows the exception, from 1.
-- * source
-- * detail
-- * in_patch
-- * agent_saw: What the agent saw of this test: `failed` or `passed` on its last run of it; `ran_others` or `ran_none`
--   if it never ran it. Null without a trajectory, where cut or quiet output may hide a run of it, and for a test that
--   the agent may not have had.
SELECT
    f.attempt_id, f.run, f.model, f.instance_id, f.phase, f.test_id, f.kind, f.exception, f.message,
    coalesce(w.signature, f.signature) AS signature, coalesce(w.category, f.category) AS category,
    f.location, f.line, f.source, f.detail, f.in_patch, f.agent_saw
FROM whole_signatures w
RIGHT JOIN deciding_failures_by_slot f ON f.signature = w.cut
