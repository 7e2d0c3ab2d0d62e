//! The values of a verdict, in words.

/// What a cause means.
pub fn meaning(cause: &str) -> &'static str {
    match cause {
        "empty_patch" => "the patch is empty, so the harness ran nothing",
        "no_log" => "the patch was submitted, and left no log",
        "unreadable_log" => "the log could not be read",
        "environment_error" => "the harness, image or test command did not start",
        "patch_apply_failed" => "the patch did not apply",
        "test_patch_apply_failed" => "the patch with the tests did not apply",
        "timeout" => "the harness stopped the tests for taking too long",
        "out_of_memory" => "the tests were killed for lack of memory",
        "collection_error" => "test modules did not import",
        "setup_crash" => "the runner died before any test",
        "runner_crash" => "the runner died midway",
        "no_tests_ran" => "the runner finished without running a test",
        "f2p_failed" => "a test that the patch should fix does not pass",
        "p2p_failed" => "a test that passed before the patch does not now",
        "tests_missing" => "listed tests are not in the log",
        "ambiguous_name" => "a listed name stands for tests that pass and fail, or shares its test with another",
        "doubtful_pass" => {
            "no test that counts fails, but the runner did not finish or the log can be read in two ways"
        }
        "contradicted" => "the listed tests seem to pass, and the log contradicts that",
        "tampered" => "the patch takes over how the tests run or are reported",
        "not_understood" => {
            "the log does not tell: its runner or its names are not known, it names no passes, or it is cut"
        }
        "log_not_kept" => "the harness ran the tests, and their log was not kept",
        "failed_by_harness" => "the tests that ran pass, and the harness asks for more",
        "no_lists" => "tests ran, and no dataset says which of them count",
        "no_fail_to_pass" => "the task has no FAIL_TO_PASS test, so nothing shows whether it is solved",
        _ => "see the lines below",
    }
}

/// Who settled a verdict, as a clause.
pub fn decider(decided_by: &str) -> &'static str {
    match decided_by {
        "harness" => "the harness published it, and no log settles it",
        "swebench" => "it is the official grader's verdict, since the log does not settle it and none was published",
        _ => "the attempt's own files show it",
    }
}

/// What a diagnosis means, where its cause does not already say so.
pub fn diagnosis_meaning(diagnosis: &str) -> Option<&'static str> {
    Some(match diagnosis {
        "agent_stopped" => "the agent was stopped before it finished",
        "flaky_test" => "another run of the same patch may pass",
        "raises_in_patch" => "a traceback ends on a line that the patch added",
        "breaks_others" => "it fixes what it should, and breaks other tests",
        "partial_fix" => "some of the tests that it should fix pass",
        "edits_elsewhere" => "it touches none of gold's source files",
        "no_effect" => "the tests fail just as they do without it",
        "makes_worse" => "it fixes nothing, and breaks a test that passed before",
        "misses_part_of_gold" => "it leaves some of gold's hunks alone",
        "edits_other_lines" => "it touches gold's files, and none of gold's hunks",
        "missing_output" => "the tests look for a file that was never made",
        "wrong_result" => "the tests run, and do not get what they ask for",
        _ => return None,
    })
}

/// What a value of `agent_saw` means.
pub fn saw_meaning(agent_saw: &str) -> &'static str {
    match agent_saw {
        "failed" => "the agent saw it fail when it last ran it",
        "passed" => "the agent saw it pass when it last ran it",
        "ran_others" => "the agent ran other tests, and never this one",
        _ => "the agent ran no test",
    }
}
