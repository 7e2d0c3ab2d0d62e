-- An attempt in a group of reruns that may have a flaky test.
SELECT * FROM rerun_attempts WHERE unsteady
