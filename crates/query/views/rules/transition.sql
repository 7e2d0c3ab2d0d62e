-- What two statuses make.
CASE
    WHEN status_before = 'skipped' OR status_after = 'skipped' THEN 'SKIPPED'
    WHEN status_before IS NULL OR status_after IS NULL THEN 'UNSTABLE'
    WHEN status_before = 'not_run' THEN 'UNKNOWN'
    WHEN status_before IN ('passed', 'xfailed', 'xpassed')
        THEN CASE WHEN status_after IN ('passed', 'xfailed', 'xpassed') THEN 'PASS_TO_PASS' ELSE 'PASS_TO_FAIL' END
    ELSE CASE WHEN status_after IN ('passed', 'xfailed', 'xpassed') THEN 'FAIL_TO_PASS' ELSE 'FAIL_TO_FAIL' END
END
