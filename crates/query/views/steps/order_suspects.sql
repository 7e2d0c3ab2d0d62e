-- A flaky test, with the other test whose place in the order fits its failures best.
WITH searched AS (SELECT flip FROM order_queue WHERE is_searched),
found AS (
{rules/order_search.sql}
)
SELECT flip, suspect, suspect_role, is_order, stands_out FROM found
UNION ALL
SELECT flip, suspect, suspect_role, true AS is_order, stands_out FROM order_victims
