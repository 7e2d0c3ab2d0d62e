-- Who settled a verdict. Rows that an earlier release derived have no `decided_by`, and were all read from their logs.
coalesce(decided_by, CASE WHEN resolved IS NOT NULL THEN 'log' END)
