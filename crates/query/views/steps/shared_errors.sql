-- A test at an instance that fails with the same error at three or more instances, where no patch explains that.
--
-- A failure counts under gold, or of a PASS_TO_PASS test with no patch. Under a candidate it counts for a test in neither
-- list or in PASS_TO_PASS, unless it is an assertion or on a line that the patch added: different patches often trip
-- one test alike. An error of the network counts anywhere.
WITH errors AS (
    SELECT
        a.instance_id, f.test_id, f.signature,
        bool_or(a.phase = 'gold' OR f.category = 'network') AS always_counts,
        bool_or(a.phase = 'baseline' OR f.category <> 'assertion') AS may_count
    FROM stored.attempts a
    JOIN stored.failures f ON f.slot = a.slot
    WHERE a.lists_from IN ('dataset', 'report.json')
        AND f.decisive AND f.kind IN ('test', 'subtest') AND f.signature IS NOT NULL AND f.in_patch IS NOT TRUE
    GROUP BY 1, 2, 3
),
listed AS (
    SELECT a.instance_id, c.test_id, bool_or(c.test_group = 'FAIL_TO_PASS') AS must_be_fixed
    FROM stored.attempts a
    JOIN stored.checks c ON c.slot = a.slot
    WHERE c.status IN ('failed', 'error')
    GROUP BY 1, 2
),
counted AS (
    SELECT e.instance_id, e.test_id, e.signature, l.must_be_fixed IS NOT NULL AS is_listed
    FROM listed l
    RIGHT JOIN errors e ON e.instance_id = l.instance_id AND e.test_id = l.test_id
    WHERE e.always_counts OR e.may_count AND l.must_be_fixed IS NOT TRUE
)
SELECT instance_id, test_id, max(instances) AS instances, first_value(signature ORDER BY instances DESC, signature) AS signature,
    bool_or(is_listed) AS is_listed
FROM (SELECT *, count(*) OVER (PARTITION BY test_id, signature) AS instances FROM counted)
WHERE instances >= 3
GROUP BY instance_id, test_id
