-- A signature that pytest cut at the terminal's edge, with the longest form of it in the store.
--
-- One that could go on in two ways takes the longest cut form that leaves both open, so that it does not matter where
-- the cut fell. An `end` is a form that no other continues.
WITH stems AS (
    -- Three letters of the message must be left.
    SELECT signature, min(category) AS category, rtrim(signature, '. ') AS stem,
        left(rtrim(signature, '. '), strpos(signature, ': ') + 4) AS opening
    FROM stored.failures
    WHERE exception IS NOT NULL AND strpos(signature, ': ') > 0
    GROUP BY signature
),
longer AS (
    SELECT
        cut.signature AS cut, whole.signature, whole.category, whole.stem,
        starts_with(lead(whole.stem) OVER (PARTITION BY cut.signature ORDER BY whole.stem), whole.stem) IS NOT TRUE AS is_end,
        max(whole.stem) OVER (PARTITION BY cut.signature) AS last_end
    FROM stems cut
    JOIN stems whole ON whole.opening = cut.opening AND starts_with(whole.stem, cut.stem)
    WHERE ends_with(cut.signature, '...') AND length(cut.stem) >= strpos(cut.signature, ': ') + 4
)
SELECT
    cut,
    first_value(signature ORDER BY stem DESC, signature) AS signature,
    first_value(category ORDER BY stem DESC, signature) AS category
FROM (SELECT *, min(CASE WHEN is_end THEN stem END) OVER (PARTITION BY cut) AS first_end FROM longer)
WHERE starts_with(first_end, stem) AND starts_with(last_end, stem) AND (first_end = last_end OR ends_with(signature, '...'))
GROUP BY cut
