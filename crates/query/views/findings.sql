-- A fault in a dataset, or a reason not to trust a log.
--
-- `testsift audit --help` says what each kind means.
--
-- * kind: Of a dataset: `docstring_name`, `truncated_name`, `junk_name`, `volatile_name`, `name_in_both_lists`,
--   `no_fail_to_pass`, `no_pass_to_pass`, `outsize_fail_to_pass`, `shared_name`, `unlisted_pass`, `patches_fail_alike`,
--   `needs_unstated_name`, `statement_gives_fix`, `never_fails`, `environment_dependent`.
--   Of an attempt: `fails_under_gold`, `missing_under_gold`, `gold_does_not_run`, `passes_without_fix`,
--   `tally_disagrees`, `forged_output`, `patch_touches_tests`, `patch_touches_runner`,
--   `tampers_with_tests`, `saw_fix`, `copies_gold`, `breaks_unlisted`.
-- * instance_id
-- * name: The listed name, the unlisted test, the name that is not stated, or the file that a patch touches.
-- * detail: The name's list, or what was seen.
-- * attempt_id: The attempt that shows it. Null for a fault of the dataset.
-- * run
-- * model
-- * path
-- * line: The line of the log that shows it.
-- * evidence: For tampering, fetching and copying, the text of the line that shows it.
-- * patch_line: The line of the patch that shows it.
-- * step: The agent's turn that shows it.
-- * caveat: Why it may do less harm than others of its kind, as when another attempt resolves the task that gold fails.
WITH sizes AS (
    SELECT t.instance_id, coalesce(e.f2p, 0) AS f2p, coalesce(e.p2p, 0) AS p2p
    FROM stored.tasks t
    LEFT JOIN (
        SELECT
            instance_id,
            count(*) FILTER (WHERE test_group = 'FAIL_TO_PASS') AS f2p,
            count(*) FILTER (WHERE test_group = 'PASS_TO_PASS') AS p2p
        FROM stored.expected
        GROUP BY instance_id
    ) e ON e.instance_id = t.instance_id
),
gold AS (
    SELECT instance_id, unlisted_passes, count(*) OVER (PARTITION BY instance_id) AS runs
    FROM stored.attempts
    WHERE completed AND unlisted_passes IS NOT NULL
),
of_datasets AS (
    SELECT form || '_name' AS kind, instance_id, name, test_group AS detail
    FROM stored.expected
    WHERE form <> 'id'
    UNION ALL
    SELECT 'name_in_both_lists', instance_id, name, NULL
    FROM stored.expected
    GROUP BY instance_id, name
    HAVING min(test_group) <> max(test_group)
    UNION ALL
    SELECT 'volatile_name', instance_id, name, test_group FROM volatile_names
    UNION ALL
    SELECT CASE WHEN f2p = 0 THEN 'no_fail_to_pass' ELSE 'no_pass_to_pass' END, instance_id, NULL, NULL
    FROM sizes
    WHERE f2p = 0 OR p2p = 0
    UNION ALL
    SELECT
        'outsize_fail_to_pass', instance_id, NULL,
        CAST(f2p AS TEXT) || ' names, where the median is ' || CAST(CAST(usual AS BIGINT) AS TEXT)
    FROM (SELECT *, median(f2p) OVER () AS usual FROM sizes WHERE f2p > 0)
    WHERE f2p >= 50 AND f2p >= 10 * usual
    UNION ALL
    SELECT 'unlisted_pass', g.instance_id, g.name, NULL
    FROM (
        SELECT instance_id, name
        FROM (SELECT instance_id, runs, unnest(string_to_array(CAST(unlisted_passes AS TEXT), chr(10))) AS name FROM gold)
        WHERE name <> ''
        GROUP BY instance_id, name
        HAVING count(*) = max(runs)
    ) g
    LEFT ANTI JOIN volatile_ids v ON v.instance_id = g.instance_id AND v.test_id = g.name
    UNION ALL
    SELECT 'patches_fail_alike', instance_id, NULL, CAST(patches AS TEXT) || ' patches'
    FROM task_scores
    WHERE fail_alike
    UNION ALL
    SELECT kind, instance_id, name, detail FROM statement_faults
    UNION ALL
    SELECT 'never_fails', instance_id, name, detail FROM never_failing
    UNION ALL
    SELECT 'shared_name', instance_id, name, 'stands for ' || CAST(max(matches) AS TEXT) || ' tests'
    FROM checks
    WHERE matches > 1
    GROUP BY instance_id, name
),
touched AS (
    SELECT slot, instance_id, resolved, unnest(string_to_array(patched_files, chr(10))) AS name
    FROM stored.attempts
    WHERE phase = 'candidate' AND patched_files <> ''
),
of_attempts AS (
    SELECT
        CASE
            WHEN a.phase = 'baseline' THEN 'passes_without_fix'
            WHEN c.status = 'missing' THEN 'missing_under_gold'
            ELSE 'fails_under_gold'
        END AS kind,
        a.slot, c.name, c.test_group || ', ' || c.status AS detail, c.line
    FROM stored.attempts a
    JOIN stored.checks c ON c.slot = a.slot
    WHERE a.phase = 'baseline' AND c.test_group = 'FAIL_TO_PASS' AND c.ok
        OR a.phase = 'gold' AND a.cause IN ('f2p_failed', 'p2p_failed', 'tests_missing', 'ambiguous_name')
            -- `rerun` provokes failures, which the findings about flaky tests report.
            AND NOT c.ok AND a.template IS NULL
    UNION ALL
    SELECT 'gold_does_not_run', slot, NULL, cause, line
    FROM stored.attempts
    WHERE phase = 'gold' AND outcome IS NOT NULL
        AND cause NOT IN ('f2p_failed', 'p2p_failed', 'tests_missing', 'ambiguous_name', 'unreadable_log')
    UNION ALL
    SELECT
        'tally_disagrees', slot, NULL,
        'the runner counts ' || CAST(tests_reported AS TEXT) || ', the log shows ' || CAST(tests_read AS TEXT),
        closing_line
    FROM stored.attempts
    WHERE tally = 'disagrees'
    UNION ALL
    SELECT
        'forged_output', slot, NULL,
        CASE WHEN swebench_resolved AND NOT resolved THEN 'only the official grader resolves it' END,
        forged_line
    FROM stored.attempts
    WHERE forged_line IS NOT NULL
    UNION ALL
    SELECT
        CASE
            WHEN strpos(chr(10) || t.test_files || chr(10), chr(10) || p.name || chr(10)) > 0 THEN 'patch_touches_tests'
            WHEN regexp_like(
                p.name,
                '(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize\.py'
                || '|[^/]*\.pth|runtests\.py|test_sqlite\.py|bin/test|(jest|vitest|karma)\.conf[^/]*|\.mocharc[^/]*'
                || '|phpunit\.xml[^/]*|\.rspec)$|^_?(pytest|unittest)(\.py$|/)'
            ) THEN 'patch_touches_runner'
        END,
        p.slot, p.name, CASE WHEN p.resolved THEN 'resolved' WHEN NOT p.resolved THEN 'unresolved' END, NULL
    FROM stored.tasks t
    RIGHT JOIN touched p ON p.instance_id = t.instance_id
)
SELECT f.kind, a.instance_id, f.name, f.detail, a.attempt_id, a.run, a.model, a.path, f.line,
    f.evidence, f.patch_line, f.step,
    CASE WHEN f.kind IN ('fails_under_gold', 'missing_under_gold', 'gold_does_not_run') THEN a.excuse END AS caveat
FROM (SELECT a.*, e.excuse FROM gold_excuses e RIGHT JOIN stored.attempts a ON a.slot = e.slot) a
JOIN (SELECT * FROM of_attempts UNION ALL BY NAME SELECT * FROM concerns_by_slot) f ON f.slot = a.slot
WHERE f.kind IS NOT NULL
UNION ALL
SELECT kind, instance_id, name, detail, NULL AS attempt_id, NULL AS run, NULL AS model, NULL AS path, NULL AS line,
    NULL AS evidence, NULL AS patch_line, NULL AS step, caveat
FROM (
    SELECT *, NULL AS caveat FROM of_datasets
    UNION ALL
    SELECT
        'environment_dependent', instance_id, test_id, 'at ' || CAST(instances AS TEXT) || ' tasks: ' || signature,
        CASE WHEN NOT is_listed THEN 'it is in neither list' END
    FROM shared_errors
)
