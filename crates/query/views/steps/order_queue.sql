-- A flaky test that moves about and is none of `order_victims`, and whether its culprit is searched for.
--
-- A search reads every test of every rerun, so one for each flaky test would be quadratic. A group gets 200, for those
-- that lean the most, and ten more for each that leans beyond chance. So the searches grow with the tests that do depend
-- on the order, and hardly with those that fail at random.
SELECT
    flip, can_be_shown,
    row_number() OVER (PARTITION BY rerun_group ORDER BY can_be_shown DESC, lean DESC, flip)
        <= 200 + 10 * sum(CAST(can_be_shown AND lean >= 3.3 AS BIGINT)) OVER (PARTITION BY rerun_group) AS is_searched
FROM order_movers
WHERE NOT EXISTS (SELECT 1 FROM order_victims v WHERE v.flip = order_movers.flip)
