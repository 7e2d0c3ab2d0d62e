-- A candidate attempt at a task, with the reward that it got and what the store knows against that.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * reward: The one that its harness or its row gave. Otherwise it is 1 or 0, by the published verdict or else by `resolved`.
-- * reason: Why the reward is less than 1: `wrong_reward` (the attempt is resolved), `agent_stopped`, `broken_environment`,
--   `flaky_test`, `needs_unstated_name`, `broken_task` (another fault of the dataset's), `hard` (the patch is to blame) or
--   `unknown`.
-- * contradiction: What the log shows against the reward, as a fixed phrase, a colon and the particulars. Null if nothing.
-- * resolved
-- * line: The line of the log that shows why the attempt is not resolved.
WITH rewarded AS (
    SELECT
        attempt_id, run, model, instance_id, resolved, published_resolved, cause, line, f2p_passed, f2p_total, lists_from,
        coalesce(reward, CAST(coalesce(published_resolved, resolved) AS INT)) AS reward,
        coalesce(published_disagreement, disagreement) AS disagreement
    FROM stored.attempts
    WHERE phase = 'candidate' AND instance_id IS NOT NULL AND lacks_failures IS NOT TRUE
)
SELECT
    a.attempt_id, a.run, a.model, a.instance_id, a.reward,
    CASE
        WHEN a.reward >= 1 THEN NULL
        WHEN a.resolved THEN 'wrong_reward'
        WHEN v.diagnosis IN ('agent_stopped', 'flaky_test', 'needs_unstated_name') THEN v.diagnosis
        WHEN v.blame = 'environment' THEN 'broken_environment'
        WHEN v.blame = 'dataset' THEN 'broken_task'
        WHEN v.blame = 'patch' THEN 'hard'
        ELSE 'unknown'
    END AS reason,
    CASE
        WHEN a.published_resolved IS NULL THEN NULL
        WHEN a.published_resolved IS DISTINCT FROM a.resolved THEN a.disagreement
        -- Without lists the harness's verdict stands in these two cases, since its script may ask for more or for less.
        WHEN a.cause = 'failed_by_harness' THEN 'the harness asks for more: every test in the log passes'
        WHEN a.published_resolved AND a.lists_from = 'none' AND a.f2p_passed < a.f2p_total THEN
            'the harness asks for less: ' || CAST(a.f2p_total - a.f2p_passed AS TEXT) || ' of '
                || CAST(a.f2p_total AS TEXT) || ' tests in the log fail'
    END AS contradiction,
    a.resolved, a.line
FROM (SELECT attempt_id AS graded, blame, diagnosis FROM verdicts) v
RIGHT JOIN rewarded a ON a.attempt_id = v.graded
WHERE a.reward IS NOT NULL
