-- A signature that pytest cut at the terminal's edge, with the longest form of it in the store.
--
-- One that could go on in two ways has no row.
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
        max(whole.stem) OVER (PARTITION BY cut.signature) AS longest
    FROM stems cut
    JOIN stems whole ON whole.opening = cut.opening AND starts_with(whole.stem, cut.stem)
    WHERE ends_with(cut.signature, '...') AND length(cut.stem) >= strpos(cut.signature, ': ') + 4
)
SELECT
    cut,
    min(signature) FILTER (WHERE stem = longest) AS signature,
    min(category) FILTER (WHERE stem = longest) AS category
FROM longer
GROUP BY cut
HAVING bool_and(starts_with(longest, stem))
