-- A test in neither list that fails in a resolved attempt, and passes in every gold run in a like environment.
--
-- Gold is often run under another harness than the agents are, so here only the versions have to agree.
WITH gold AS (
    SELECT slot, instance_id, python_minor, runner_digest, installed_digest, unlisted_passes
    FROM stored.attempts
    WHERE completed AND unlisted_passes IS NOT NULL
),
failing AS (
    SELECT
        slot, instance_id, python_minor, runner_digest, installed_digest,
        unnest(string_to_array(CAST(unlisted_failures AS TEXT), chr(10))) AS entry
    FROM stored.attempts
    WHERE unlisted_failures IS NOT NULL AND instance_id IN (SELECT instance_id FROM gold)
),
broken AS (
    SELECT own.slot, own.instance_id, own.test_id, own.line
    FROM gold other
    JOIN (
        SELECT *, CAST(split_part(entry, ' ', 1) AS INT) AS line, substr(entry, strpos(entry, ' ') + 1) AS test_id FROM failing
    ) own ON own.instance_id = other.instance_id
    WHERE {rules/no_version_differs.sql}
    GROUP BY 1, 2, 3, 4
    HAVING bool_and(strpos(chr(10) || other.unlisted_passes || chr(10), chr(10) || own.test_id || chr(10)) > 0)
)
SELECT b.slot, b.test_id, b.line
FROM broken b
LEFT ANTI JOIN known_flaky k ON k.instance_id = b.instance_id AND k.test_id = b.test_id
