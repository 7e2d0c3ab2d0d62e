-- A task of a dataset, with its long cells.
--
-- Each comes from the first dataset that has it, and is null where none does.
--
-- * instance_id
-- * problem_statement: All that the solver is told. That includes `requirements` and `interface`, where a dataset has both.
-- * patch: The gold patch.
-- * test_patch: The patch that brings the graded tests.
SELECT t.instance_id, s.problem_statement, g.patch, p.test_patch
FROM stored.task_notes t
LEFT JOIN stored.dataset_rows s ON s.slot = t.testsift_statement_slot
LEFT JOIN stored.dataset_rows g ON g.slot = t.testsift_gold_slot
LEFT JOIN stored.dataset_rows p ON p.slot = t.testsift_test_patch_slot
