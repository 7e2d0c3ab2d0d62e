-- An id that changes from run to run of an instance.
--
-- Some runs lack it, and its pattern has more ids than any one run has, so others took its place. An id that every run
-- has is a constant, whatever it holds. One that only one run had the chance to show is judged on its face.
WITH seen AS (
    SELECT a.instance_id, a.slot, a.completed AND a.hides_passes IS NOT TRUE AS is_whole, p.pattern, p.test_id
    FROM stored.attempts a
    JOIN stored.id_patterns p ON p.slot = a.slot
    WHERE p.is_doctest IS NOT TRUE AND a.instance_id IS NOT NULL
),
ids AS (
    SELECT instance_id, pattern, test_id, count(*) FILTER (WHERE is_whole) AS runs FROM seen GROUP BY 1, 2, 3
),
patterns AS (
    SELECT instance_id, pattern, count(*) AS runs, max(ids) AS most_ids
    FROM (SELECT instance_id, pattern, slot, count(*) AS ids FROM seen WHERE is_whole GROUP BY 1, 2, 3)
    GROUP BY 1, 2
),
varying AS (
    SELECT p.instance_id, p.pattern, p.runs, i.ids > p.most_ids AS varies
    FROM patterns p
    JOIN (SELECT instance_id, pattern, count(*) AS ids FROM ids GROUP BY 1, 2) i
        ON i.instance_id = p.instance_id AND i.pattern = p.pattern
)
SELECT i.instance_id, i.test_id
FROM varying p
JOIN ids i ON i.instance_id = p.instance_id AND i.pattern = p.pattern
WHERE p.varies AND i.runs < p.runs OR i.runs < 2 AND regexp_like(i.test_id, {rules/made_up.sql})
