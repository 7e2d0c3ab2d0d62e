-- A test that flips only with a package's version, and those packages, the likeliest first.
--
-- An image that is built later has a dozen newer packages. The likeliest is one that the failure names; then one that
-- the instance's other attempts do not speak against; then one that is more than plumbing; then the larger change.
-- A failure of the network is put down to a package only if three runs on each side bear that out.
WITH tests AS (SELECT DISTINCT flip, instance_id, test_id, test_group FROM drift_packages),
failed AS (SELECT t.flip, t.test_id, o.slot FROM tests t JOIN flip_outcomes o ON o.flip = t.flip AND o.failed),
evidence AS (
    SELECT t.flip, f.category = 'network' AS is_network, concat_ws(' ', t.test_id, f.exception, f.message, f.detail) AS text
    FROM failed t
    JOIN stored.failures f ON f.slot = t.slot AND f.test_id = t.test_id
    UNION ALL
    SELECT t.flip, false, f.file
    FROM failed t
    JOIN stored.frames f ON f.slot = t.slot AND f.test_id = t.test_id
),
named AS (
    SELECT
        p.flip, p.name, bool_or(e.is_network) AS is_network,
        bool_or(regexp_like(replace(lower(e.text), '_', '-'), '\b' || p.name || '\b')) AS is_named
    FROM drift_packages p
    JOIN evidence e ON e.flip = p.flip
    GROUP BY 1, 2
),
-- Under another patch, a FAIL_TO_PASS test has a reason of its own to fail.
elsewhere AS (
    SELECT t.flip, r.slot, r.status = 'passed' AS passed
    FROM tests t
    JOIN (SELECT a.instance_id, r.* FROM stored.attempts a JOIN stored.results r ON r.slot = a.slot) r
        ON r.instance_id = t.instance_id AND r.test_id = t.test_id
    WHERE r.status = 'passed' OR r.status = 'failed' AND t.test_group IS DISTINCT FROM 'FAIL_TO_PASS'
),
against AS (
    SELECT p.flip, p.name, count(*) AS attempts
    FROM drift_packages p
    JOIN (SELECT e.flip, e.passed, s.name, s.version FROM elsewhere e JOIN stored.packages s ON s.slot = e.slot) e
        ON e.flip = p.flip AND e.name = p.name
    WHERE e.version = CASE WHEN e.passed THEN p.failing ELSE p.passing END
    GROUP BY 1, 2
),
weighed AS (
    SELECT
        p.flip, p.name, p.passing, p.failing, p.repeats,
        n.is_network, n.is_named IS TRUE AS is_named, coalesce(a.attempts, 0) AS against,
        p.name IN (
            'certifi', 'charset-normalizer', 'colorama', 'cov', 'coverage', 'distlib', 'exceptiongroup', 'filelock', 'idna',
            'iniconfig', 'packaging', 'pip', 'platformdirs', 'pluggy', 'py', 'pytest-cov', 'six', 'tomli',
            'typing-extensions', 'virtualenv', 'wheel', 'zipp'
        ) AS is_plumbing,
        split_part(p.passing, '.', 1) <> split_part(p.failing, '.', 1) AS major,
        split_part(p.passing, '.', 2) <> split_part(p.failing, '.', 2) AS minor,
        split_part(p.passing, '.', 3) <> split_part(p.failing, '.', 3) AS patch
    FROM drift_packages p
    LEFT JOIN named n ON n.flip = p.flip AND n.name = p.name
    LEFT JOIN against a ON a.flip = p.flip AND a.name = p.name
),
ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY flip
            -- Python and a package at 0.x break things in a minor release.
            ORDER BY is_named DESC, against, is_plumbing,
                major OR minor AND (name = 'python' OR starts_with(passing, '0.')) DESC, minor DESC, patch DESC, name
        ) AS place
    FROM weighed
    WHERE is_network IS NOT TRUE OR repeats >= 3
)
SELECT flip, string_agg(name || ' ' || passing || ' -> ' || failing, ', ' ORDER BY place) AS packages
FROM ranked
WHERE place <= 12
GROUP BY flip
