-- An attempt with a category, or with a signature in it, that some of its deciding failures have.
SELECT slot, category, signature, grouping(signature) = 0 AS is_cluster, sum(tests) AS tests
FROM (
    SELECT f.slot, f.tests, coalesce(w.category, f.category) AS category, coalesce(w.signature, f.signature) AS signature
    FROM whole_signatures w
    RIGHT JOIN (SELECT slot, category, signature, count(*) AS tests FROM deciding_rows GROUP BY 1, 2, 3) f
        ON f.signature = w.cut
)
GROUP BY GROUPING SETS ((slot, category), (slot, category, signature))
