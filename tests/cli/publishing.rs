//! Tables and figures for a paper.

use std::process::Command;

use serde_json::{Value, json};

use crate::evaluation::{pytest, task, two_runs};
use crate::sandbox::{Sandbox, json_lines, pick};

fn lines(sandbox: &Sandbox, command: &str) -> Vec<String> {
    sandbox.ok(&Vec::from_iter(command.split(' '))).lines().map(String::from).collect()
}

#[test]
fn columns_are_chosen_ordered_and_renamed() {
    let sandbox = two_runs();

    let table = lines(&sandbox, "grade --columns resolved=Solved,run --format csv");

    assert_eq!(table, ["Solved,run", "4,new", "1,old"]);
    assert!(sandbox.refused(&["grade", "--columns", "resolvd"]).contains("did you mean `resolved`"));
}

#[test]
fn failures_have_a_row_for_each_group_and_a_column_for_each_value() {
    let sandbox = two_runs();

    let table =
        lines(&sandbox, "failures --by run --pivot cause --columns run,unresolved,f2p_failed,timeout --format csv");

    assert_eq!(table, ["run,unresolved,f2p_failed,timeout", "new,1,1,0", "old,5,3,1"]);
}

#[test]
fn scores_and_comparisons_can_go_by_the_official_verdict() {
    let sandbox = two_runs();
    let resolved = |verdict| sandbox.ok(&["grade", "--run", "old", "--verdict", verdict, "--format", "jsonl"]);

    // A printed line fools the official grader at the sixth task.
    assert_eq!(pick(&resolved("official"), "resolved rate"), json!([[2, 2.0 / 6.0]]));
    let passes = sandbox.ok(&["grade", "--system", "old", "--verdict", "official", "--format", "jsonl"]);
    assert_eq!(pick(&passes, "pass_at_1"), json!([[2.0 / 6.0]]));
    let compared = sandbox.ok(&[
        "compare",
        "new",
        "old",
        "--out-of",
        "dataset",
        "--verdict",
        "official",
        "--summary",
        "--format",
        "jsonl",
    ]);
    assert_eq!(pick(&compared, "gained lost"), json!([[2, 4]]));
}

#[test]
fn several_systems_are_set_against_one_baseline_with_holm_s_correction() {
    let sandbox = Sandbox::new();
    for (run, solved) in [("base", 0), ("fair", 3), ("good", 6)] {
        for number in 1..=6 {
            sandbox.attempt(run, &format!("shop-{number}"), run, &pytest(if number <= solved { "a" } else { "a!" }));
        }
    }
    sandbox.ingest_with(&Vec::from_iter((1..=6).map(|number| task(&format!("shop-{number}"), "a", ""))));

    let rows = sandbox.ok(&["compare", "base", "fair", "good", "--format", "jsonl"]);

    // Twice 1/8 and twice 1/64, of which the smaller is doubled again.
    let in_64ths =
        |row: &Value| ["p_value", "p_value_adjusted"].map(|p| (row[p].as_f64().unwrap() * 64.0).round() as u32);
    assert_eq!(Vec::from_iter(json_lines(&rows).iter().map(in_64ths)), [[16, 16], [2, 4]]);
}

/// Forty runs whose long names differ only in the middle, and hold what LaTeX and XML take for markup.
fn long_names() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        let run = format!("20260101_agent&tools_v2#long_context_{number}_claude-sonnet_100%_<verified>_temperature_0");
        sandbox.attempt(&run, "shop-1", &number.to_string(), &pytest(["a b", "a! b", "a b!"][number % 3]));
    }
    sandbox.ingest_with(&[task("shop-1", "a", "b")]);
    sandbox
}

#[test]
fn a_figure_needs_no_server_and_keeps_long_names_apart() {
    let sandbox = long_names();

    for figure in ["scores", "outcome"] {
        sandbox.ok(&["figure", figure, "--out", "figure.svg"]);

        let svg = sandbox.read("figure.svg");
        let text: String = svg.split('<').filter_map(|tag| Some(tag.split_once('>')?.1.trim())).collect();
        assert!(svg.starts_with("<svg") && !svg.contains("<verified>") && !svg.contains('…'), "{svg}");
        assert!((0..40).all(|number| text.contains(&format!("context_{number}_claude"))), "{svg}");
    }
}

#[test]
#[ignore = "needs pdflatex, with booktabs and graphicx"]
fn latex_tables_compile_and_fit_the_page() {
    let sandbox = long_names();
    let commands = [
        &["grade"][..],
        &["grade", "--by", "model", "--columns", "model=Model,rate=Resolved"],
        &["grade", "--system", "*"],
        &["failures"],
        &["failures", "--by", "run,repo"],
        &["compare", "*_0_c*", "*_1_c*", "*_2_c*"],
        &["sql", r"SELECT '[a]\b~^|`--{c}$' AS text, * FROM verdicts"],
    ];
    let tables = commands.map(|command| sandbox.ok(&[command, &["--format", "latex"]].concat()));
    let body: String = tables.iter().map(|table| format!("\\noindent\n{table}\n\\clearpage\n")).collect();
    let preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}";
    sandbox.write("paper.tex", format!("{preamble}\\begin{{document}}\n{body}\\end{{document}}\n"));

    let mut pdflatex = Command::new("pdflatex");
    let ran = pdflatex.args(["-halt-on-error", "paper.tex"]).current_dir(sandbox.path("")).output().unwrap();

    let said = String::from_utf8_lossy(&ran.stdout);
    assert!(ran.status.success() && said.contains("Output written") && !said.contains("Overfull"), "{said}");
}
