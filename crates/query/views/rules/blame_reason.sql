-- Why the blame of an attempt `a` in `verdicts` is not the patch's: the reason of the last step that changed it.
CASE
    WHEN a.final_blame = 'patch' THEN NULL
    WHEN a.was_stopped AND a.agent_status = 'api_error' THEN 'the agent lost its model before it finished'
    WHEN a.is_flaky THEN 'only tests that are known to be flaky failed'
    WHEN a.final_blame <> a.weighed_blame THEN 'three or more different patches break down alike, and no attempt does better'
    WHEN a.final_blame = a.blame THEN a.blame_reason
    WHEN a.phase = 'gold' AND a.final_blame = 'unknown' THEN 'the gold patch passes in another run'
    WHEN a.phase = 'gold' THEN 'this is the gold patch, which has to pass'
    WHEN a.final_blame = 'dataset' THEN 'the same tests fail under the gold patch'
    WHEN a.final_blame = 'environment' THEN 'the gold patch breaks down in the same way'
    WHEN a.final_blame = 'unknown' THEN 'the gold patch is not resolved here either'
END
