//! What leaves the terminal: reports and prompts that are sent on, and commands that are pasted into a shell.

use crate::evaluation::{GOLD, pytest, task};
use crate::sandbox::Sandbox;

/// Every sample secret holds this.
const NOISE: &str = "Zy9xW1qT4mKb";

fn raising(lines: &[String]) -> String {
    let traceback: String = lines.iter().map(|line| format!("E       {line}\n")).collect();
    format!(
        "=== test session starts ===\ncollected 1 item\n\n=== FAILURES ===\n___ a ___\n\n>       connect()\n{traceback}\n\
         t.py:4: ValueError\n=== short test summary info ===\nFAILED t.py::a - {}\n=== 1 failed in 0.01s ===\n",
        lines[0]
    )
}

#[test]
fn secrets_are_masked_in_reports_and_prompts_and_stay_in_the_store() {
    let (token, key) = (["gh", "p_", &NOISE.repeat(3)].concat(), NOISE.repeat(5));
    let marker = |which| format!("-----{which} {} KEY-----", "PRIVATE");
    let messages = [
        vec![format!("refused {token}")],
        // A signature, a headline and a quoted line are cut at these lengths.
        vec![format!("refused {} {token}", "x".repeat(98))],
        vec![format!("refused {} postgres://me:{NOISE}{NOISE}@db", "x".repeat(190))],
        vec![format!("refused {} postgres://me:{NOISE}{NOISE}@db", "x".repeat(345))],
        // A signature has `<num>` for these digits.
        vec![["refused xo", "xb-1234567890-1234567890-", NOISE, NOISE].concat()],
        vec![format!("refused {}", marker("BEGIN")), key.clone(), key.clone(), marker("END")],
    ];
    let (sandbox, mut tasks) = (Sandbox::new(), Vec::new());
    for (number, mut lines) in messages.into_iter().enumerate() {
        lines[0].insert_str(0, "ValueError: ");
        sandbox.attempt("gold-1", &format!("shop-{number}"), GOLD, &raising(&lines));
        sandbox.attempt("gold-2", &format!("shop-{number}"), GOLD, &pytest(&format!("a b[{token}]")));
        tasks.push(task(&format!("shop-{number}"), "a", ""));
    }
    // The quoted lines start inside the key.
    let printed = format!("{}\n{}Killed\n", marker("BEGIN"), format!("{key}\n").repeat(9));
    sandbox.attempt("killed", "shop-0", "x", &format!("=== test session starts ===\ncollected 1 item\n\n{printed}"));
    sandbox.ingest_with(&tasks);

    sandbox.ok(&["report", "--out", "page.html"]);

    let prompts = (0..tasks.len())
        .map(|number| sandbox.ok(&["explain", &format!("shop-{number}"), "--run", "gold-1", "--format", "prompt"]));
    for text in prompts.chain([sandbox.read("page.html")]) {
        assert_eq!(text.lines().find(|line| line.contains(&NOISE[..5])), None);
        assert!(text.contains("ValueError: refused") && text.contains("[masked]"), "{text}");
    }
    assert!(sandbox.ok(&["explain", "shop-0", "--run", "gold-1"]).contains(&token));
}

#[test]
fn a_suggested_command_quotes_its_instance_and_names_its_store() {
    for (instance, option) in [("x; touch y", "--instance 'x; touch y'"), ("-x", "--instance=-x")] {
        let sandbox = Sandbox::new();
        sandbox.attempt("one", instance, "x", &pytest("a"));
        sandbox.attempt("two", instance, "x", &pytest("a!"));
        sandbox.ingest_with(&[task(instance, "a", "")]);
        std::fs::rename(sandbox.path(".testsift"), sandbox.path("my store")).unwrap();

        let said = sandbox.ok(&["explain", "--run", "two", "--store", "my store", "--", instance]);

        assert!(said.contains(&format!("  testsift flaky {option} --store 'my store'\n")), "{said}");
        assert!(sandbox.run(&["failures", "--store", "my store"]).stderr.contains(" --store 'my store'\n"));
    }
}
