-- The `deciding_failures` that have one signature.
--
-- Rank them by `attempts`. One broken import can fail a thousand tests, so `tests` mostly measures the suite.
--
-- * category
-- * signature
-- * attempts: How many attempts have such a failure.
-- * instances: How many instances those are at.
-- * tests: How many such failures there are.
-- * example: One of the attempts, for `testsift explain`.
SELECT
    category, signature,
    count(DISTINCT attempt_id) AS attempts,
    count(DISTINCT instance_id) AS instances,
    count(*) AS tests,
    min(attempt_id) AS example
FROM deciding_failures
WHERE signature IS NOT NULL
GROUP BY category, signature
