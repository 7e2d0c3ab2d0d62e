-- A run of a flaky test: each that failed, and for a lead each that passed too. One that passed on a retry did both.
SELECT flip, lead, slot, position, line, passed, failed
FROM (
    SELECT
        f.flip, f.lead, r.slot, r.position, r.line,
        r.status IN ('passed', 'xfailed', 'xpassed') AS passed,
        r.status IN ('failed', 'error') OR r.retries > 0 AS failed
    FROM flips f
    JOIN (SELECT a.rerun_group, r.* FROM unsteady_attempts a JOIN stored.results r ON r.slot = a.slot) r
        ON r.rerun_group = f.rerun_group AND r.test_id = f.test_id
)
WHERE failed OR passed AND flip = lead
