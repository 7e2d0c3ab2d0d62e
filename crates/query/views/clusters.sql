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
WITH grouped_attempts AS (SELECT slot, '' AS group_key, attempt_id, instance_id FROM stored.attempts WHERE resolved IS NOT TRUE)
SELECT category, signature, attempts, instances, tests, example FROM ({rules/clusters.sql}) WHERE kind = 'cluster'
