-- Whether a run that did not get to its end shows a fault of the code: in an import, in a test that failed, or in one that died.
(NOT completed AND (unloaded IS NOT NULL OR unfinished IS NOT NULL OR failing_digest <> 0))
