-- A test at an instance that fails with the same error at three or more instances, where no patch explains that.
--
-- A failure counts under gold, or of a PASS_TO_PASS test with no patch. Under a candidate it counts for a test in neither
-- list or in PASS_TO_PASS, unless it is an assertion or on a line that the patch added: different patches often trip
-- one test alike. An error of the network counts anywhere.
WITH counted AS (
    SELECT DISTINCT a.instance_id, f.test_id, f.signature, c.test_group IS NOT NULL AS is_listed
    FROM stored.attempts a
    JOIN (
        SELECT slot, test_id, signature, category FROM stored.failures
        WHERE decisive AND kind IN ('test', 'subtest') AND signature IS NOT NULL AND in_patch IS NOT TRUE
    ) f ON f.slot = a.slot
    LEFT JOIN (SELECT slot, test_id, test_group FROM stored.checks WHERE NOT ok AND test_id IS NOT NULL) c
        ON c.slot = f.slot AND c.test_id = f.test_id
    WHERE a.lists_from IN ('dataset', 'report.json') AND (
        a.phase = 'gold' OR f.category = 'network'
            OR (c.test_group = 'FAIL_TO_PASS') IS NOT TRUE AND (a.phase = 'baseline' OR f.category <> 'assertion')
    )
)
SELECT instance_id, test_id, max(instances) AS instances, first_value(signature ORDER BY instances DESC, signature) AS signature,
    bool_or(is_listed) AS is_listed
FROM (
    SELECT *, count(*) OVER (PARTITION BY test_id, signature) AS instances
    FROM (SELECT instance_id, test_id, signature, bool_or(is_listed) AS is_listed FROM counted GROUP BY 1, 2, 3)
)
WHERE instances >= 3
GROUP BY instance_id, test_id
