-- A task in one of the datasets that define it, with that dataset's size.
SELECT instance_id, dataset, count(*) OVER (PARTITION BY dataset) AS tasks
FROM (SELECT instance_id, unnest(string_to_array(datasets, ',')) AS dataset FROM stored.tasks)
