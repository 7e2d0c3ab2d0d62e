-- Something that speaks against an attempt's pass, whether or not the attempt is resolved.
SELECT slot, kind, file AS name, detail, text AS evidence, line, patch_line, step FROM stored.concerns
UNION ALL
SELECT
    slot, 'breaks_unlisted', test_id, 'This test is in neither list. It fails here, and passes under the gold patch.',
    NULL, line, NULL, NULL
FROM unlisted_breaks
