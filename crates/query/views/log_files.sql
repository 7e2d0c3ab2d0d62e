-- One of several files that were read end to end as an attempt's log, such as its output and then its errors.
--
-- Every `line` of such an attempt counts through them, so it is line `line - first_line + 1` of the file whose range
-- holds it. An attempt that was read from one file has no row: its lines are those of `attempts.path`.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * path: The file's absolute path.
-- * first_line: The `line` that is its first.
-- * last_line: The `line` that is its last. Null for the last file.
SELECT
    attempt_id, run, model, instance_id, path, first_line,
    lead(first_line - 1) OVER (PARTITION BY attempt_id ORDER BY first_line) AS last_line
FROM (
    SELECT
        attempt_id, run, model, instance_id,
        substr(file, strpos(file, ' ') + 1) AS path, CAST(split_part(file, ' ', 1) AS BIGINT) AS first_line
    FROM (
        SELECT attempt_id, run, model, instance_id, unnest(string_to_array(CAST(log_files AS TEXT), chr(10))) AS file
        FROM stored.attempts
        WHERE log_files IS NOT NULL
    )
)
