//! Grades the reading of a test log against a SWE-bench task, exactly and as the official grader does.
