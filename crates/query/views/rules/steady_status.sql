-- A test's status over the `attempts` of one side, or null if they disagree or it needed a retry.
CASE
    WHEN bool_and(status IN ('failed', 'error', 'missing', 'not_run')) THEN min(status)
    WHEN count(*) < max(attempts) OR max(retries) > 0 THEN NULL
    WHEN bool_and(status = 'skipped') OR bool_and(status IN ('passed', 'xfailed', 'xpassed')) THEN min(status)
END
