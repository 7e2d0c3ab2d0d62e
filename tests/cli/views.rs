//! Each view, against rows worked out by hand.

use crate::evaluation::{GOLD, NO_PATCH, pytest, task, timeout};
use crate::sandbox::Sandbox;

#[test]
fn an_attempt_has_its_results_failures_checks_and_verdict() {
    let sandbox = Sandbox::new();
    sandbox.attempt("r", "shop-1", "try", &pytest("a b! c~"));
    sandbox.ingest_with(&[task("shop-1", "a", "b gone")]);

    let attempts = "SELECT run, model, instance_id, phase, framework, completed, tally FROM attempts";
    assert_eq!(sandbox.csv(attempts), ["r,model,shop-1,candidate,pytest,true,agrees"]);
    assert_eq!(
        sandbox.csv("SELECT run, instance_id, test_id, status FROM results ORDER BY test_id"),
        ["r,shop-1,t.py::a,passed", "r,shop-1,t.py::b,failed", "r,shop-1,t.py::c,skipped"]
    );
    assert_eq!(
        sandbox.csv("SELECT model, test_id, kind, exception, category FROM failures"),
        ["model,t.py::b,test,ValueError,value"]
    );
    assert_eq!(
        sandbox.csv("SELECT test_group, name, status, ok FROM checks ORDER BY name"),
        [
            "FAIL_TO_PASS,t.py::a,passed,true",
            "PASS_TO_PASS,t.py::b,failed,false",
            "PASS_TO_PASS,t.py::gone,missing,false"
        ]
    );
    assert_eq!(
        sandbox.csv("SELECT resolved, outcome, cause, f2p_passed, p2p_passed, p2p_total FROM verdicts"),
        ["false,breaking_resolved,p2p_failed,1,0,2"]
    );
    assert_eq!(sandbox.csv("SELECT instance_id, repo, test_files FROM tasks"), ["shop-1,acme/shop,t.py"]);
    assert_eq!(sandbox.csv("SELECT form, count(*) FROM expected GROUP BY form"), ["id,3"]);
}

#[test]
fn a_replaced_log_leaves_no_row_behind() {
    let sandbox = Sandbox::new();
    let tasks = [task("shop-1", "a", ""), task("shop-2", "a", "")];
    sandbox.attempt("r", "shop-1", "try", &pytest("a! old"));
    sandbox.attempt("r", "shop-2", "try", &pytest("a"));
    sandbox.ingest_with(&tasks);
    sandbox.attempt("r", "shop-1", "try", &pytest("a"));
    sandbox.ingest_with(&tasks);

    for (table, rows) in [("attempts", "2"), ("results", "2"), ("checks", "2"), ("verdicts", "2"), ("failures", "0")] {
        assert_eq!(sandbox.csv(&format!("SELECT count(*) FROM {table}")), [rows], "{table}");
    }
}

#[test]
fn with_no_dataset_the_lists_come_from_reports() {
    let sandbox = Sandbox::new();
    for run in ["r1", "r2"] {
        sandbox.attempt(run, "shop-1", "try", &pytest("a b"));
        let report = r#"{"shop-1": {"resolved": true, "tests_status": {
            "FAIL_TO_PASS": {"success": ["t.py::a"], "failure": []},
            "PASS_TO_PASS": {"success": ["t.py::b"], "failure": []}}}}"#;
        sandbox.write(&format!("logs/{run}/model/shop-1/report.json"), report);
    }
    sandbox.ingest_with(&[]);

    assert_eq!(sandbox.csv("SELECT instance_id, datasets FROM tasks"), ["shop-1,report.json"]);
    assert_eq!(
        sandbox.csv("SELECT test_group, name FROM expected ORDER BY name"),
        ["FAIL_TO_PASS,t.py::a", "PASS_TO_PASS,t.py::b"]
    );
}

#[test]
fn gold_decides_whose_fault_a_failure_is() {
    let sandbox = Sandbox::new();
    sandbox.attempt("gold", "sound-1", GOLD, &pytest("a b"));
    sandbox.attempt("wrong", "sound-1", "x", &pytest("a! b"));
    sandbox.attempt("gold", "rotten-1", GOLD, &pytest("a b!"));
    sandbox.attempt("as-gold", "rotten-1", "x", &pytest("a b!"));
    sandbox.attempt("worse", "rotten-1", "y", &pytest("a! b!"));
    sandbox.attempt("gold", "slow-1", GOLD, &timeout());
    sandbox.attempt("as-gold", "slow-1", "x", &timeout());
    sandbox.ingest_with(&["sound-1", "rotten-1", "slow-1"].map(|instance| task(instance, "a", "b")));

    assert_eq!(
        sandbox.csv("SELECT instance_id, run, cause, blame FROM verdicts ORDER BY 1, 2"),
        [
            "rotten-1,as-gold,p2p_failed,dataset",
            "rotten-1,gold,p2p_failed,dataset",
            "rotten-1,worse,f2p_failed,patch",
            "slow-1,as-gold,timeout,environment",
            "slow-1,gold,timeout,environment",
            "sound-1,gold,,",
            "sound-1,wrong,f2p_failed,patch",
        ]
    );
}

const TRANSITIONS: &str = "SELECT test_id, status_before, status_after, transition, basis FROM transitions ORDER BY 1";

#[test]
fn transitions_set_each_test_against_the_baselines() {
    let sandbox = Sandbox::new();
    sandbox.attempt("before-1", "shop-1", NO_PATCH, &pytest("a! b c! d e~ f gone"));
    sandbox.attempt("before-2", "shop-1", NO_PATCH, &pytest("a! b c! d e~ f! gone"));
    sandbox.attempt("before-3", "shop-1", NO_PATCH, &timeout());
    sandbox.attempt("after", "shop-1", "try", &pytest("a b c! d! e f new"));
    sandbox.ingest_with(&[]);

    assert_eq!(
        sandbox.csv(TRANSITIONS),
        [
            "t.py::a,failed,passed,FAIL_TO_PASS,baseline",
            "t.py::b,passed,passed,PASS_TO_PASS,baseline",
            "t.py::c,failed,failed,FAIL_TO_FAIL,baseline",
            "t.py::d,passed,failed,PASS_TO_FAIL,baseline",
            "t.py::e,skipped,passed,SKIPPED,baseline",
            "t.py::f,,passed,UNSTABLE,baseline",
            "t.py::gone,passed,missing,PASS_TO_FAIL,baseline",
            "t.py::new,missing,passed,FAIL_TO_PASS,baseline",
        ]
    );
}

#[test]
fn each_of_many_tests_that_a_log_lacks_is_missing() {
    let sandbox = Sandbox::new();
    let tests = |but: &[u32]| (0..200).filter(|n| !but.contains(n)).map(|n| format!("t{n:03} ")).collect::<String>();
    sandbox.attempt("before", "shop-1", NO_PATCH, &pytest(&tests(&[])));
    sandbox.attempt("after", "shop-1", "x", &pytest(&tests(&[0, 58, 59, 60, 199])));
    sandbox.ingest_with(&[]);

    let missing = sandbox.csv("SELECT right(test_id, 3) FROM transitions WHERE status_after = 'missing' ORDER BY 1");
    assert_eq!(missing, ["000", "058", "059", "060", "199"]);
}

#[test]
fn the_lists_stand_in_for_a_missing_baseline() {
    let sandbox = Sandbox::new();
    sandbox.attempt("r", "shop-1", "try", &pytest("a b! unlisted"));
    sandbox.attempt("r", "shop-2", "try", &timeout());
    sandbox.ingest_with(&[task("shop-1", "a", "b"), task("shop-2", "c", "")]);

    assert_eq!(
        sandbox.csv(TRANSITIONS),
        [
            "t.py::a,failed,passed,FAIL_TO_PASS,dataset",
            "t.py::b,passed,failed,PASS_TO_FAIL,dataset",
            "t.py::c,failed,not_run,FAIL_TO_FAIL,dataset",
        ]
    );
}

#[test]
fn flakiness_needs_one_patch_and_a_completed_run() {
    let sandbox = Sandbox::new();
    sandbox.attempt("gold-1", "shop-1", GOLD, &pytest("a b c d"));
    sandbox.attempt("gold-2", "shop-1", GOLD, &pytest("a b! c~"));
    sandbox.attempt("gold-3", "shop-1", GOLD, &timeout());
    sandbox.attempt("other", "shop-1", "other", &pytest("a! b c?"));
    for (run, tests) in [("unknown-1", "a"), ("unknown-2", "a!")] {
        sandbox.write(&format!("logs/{run}/model/shop-1/test_output.txt"), pytest(tests));
    }
    sandbox.ingest_with(&[task("shop-1", "a", "b")]);

    let columns = "phase, test_id, test_group, runs, passes, failures, retries";
    assert_eq!(
        sandbox.csv(&format!("SELECT {columns}, flaky FROM flakiness ORDER BY 1, 2")),
        [
            "candidate,t.py::c,,1,1,0,1,true",
            "gold,t.py::a,FAIL_TO_PASS,2,2,0,0,false",
            "gold,t.py::b,PASS_TO_PASS,2,1,1,0,true",
            "gold,t.py::c,,2,1,0,0,false",
        ]
    );
    assert_eq!(
        sandbox.csv(&format!("SELECT {columns} FROM flaky_tests ORDER BY 1, 2")),
        sandbox.csv(&format!("SELECT {columns} FROM flakiness WHERE flaky ORDER BY 1, 2"))
    );
}
