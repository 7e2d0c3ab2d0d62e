-- What a group of attempts says of its agents. A cost that is unknown is left out, and so is its solve.
sum(CAST(agent_status <> 'finished' AS INT)) FILTER (WHERE lists_from IS NOT NULL) AS stopped_early,
sum(cost_usd) AS cost_usd,
sum(cost_usd) / nullif(count(cost_usd) FILTER (WHERE resolved), 0) AS cost_per_solve
