//! `sql` and `export`: formats, mistakes and limits.

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;

use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Value, json};

use crate::evaluation::{GOLD, pytest, task};
use crate::sandbox::{Ran, Sandbox, checkout, json_lines};

fn store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.attempt("r", "shop-1", GOLD, &pytest("a b!"));
    sandbox.ingest_with(&[task("shop-1", "a", "")]);
    sandbox
}

fn parquet_rows(sandbox: &Sandbox, path: &str) -> i64 {
    SerializedFileReader::new(File::open(sandbox.path(path)).unwrap()).unwrap().metadata().file_metadata().num_rows()
}

#[test]
fn each_format_keeps_text_as_text() {
    let sandbox = store();
    let query = "SELECT '=1|<b>' AS a, -1 AS n, NULL AS nothing, 'x' || chr(27) AS e";
    let shown = |format| sandbox.ok(&["sql", query, "--format", format]);

    assert_eq!(shown("table"), "a        n  nothing  e\n=1|<b>  -1           x\\u{1b}\n");
    assert_eq!(shown("csv"), "a,n,nothing,e\n'=1|<b>,-1,,x\x1b\n");
    assert!(shown("markdown").ends_with("| =1\\|\\<b\\> | -1 |  | x\\\\u{1b} |\n"));
    assert!(shown("latex").contains("{lrll}\n\\toprule\na & n & nothing & e \\\\\n\\midrule\n=1\\textbar{}"));
    let row = json!({"a": "=1|<b>", "n": -1, "nothing": null, "e": "x\x1b"});
    assert_eq!(serde_json::from_str::<Value>(&shown("json")).unwrap(), json!([row]));
    assert_eq!(json_lines(&shown("jsonl")), [row]);
}

#[test]
fn latex_runs_nothing_from_a_cell() {
    let table =
        store().ok(&["sql", r"SELECT '[1] \input{x} ^^5c 5% a_b & $#~ --x' || chr(10) AS t", "--format", "latex"]);

    let row = r"{}[1] \textbackslash{}input\{x\} \textasciicircum{}\textasciicircum{}5c 5\% a\_b \& \$\#\textasciitilde{} -{}-x  \\";
    assert_eq!(table.lines().nth(4), Some(row));
}

#[test]
fn a_table_of_ones_own_joins_however_it_was_saved() {
    let sandbox = store();
    let utf16: Vec<u8> = "\u{feff}run\tdollars\r\nr\t2.5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.ok(&["sql", "SELECT 'r' AS run, 2.5::double AS dollars", "--out", "cost.parquet"]);
    let files: [&[u8]; 8] = [
        b"[draft] costs\nrun,dollars\nr,2.5\n",
        b",run,dollars,\n0,r,2.5,\n1,007,1,\n",
        "\u{feff}Costs, by run;\r\n;\r\nRun; Dollars\r\nr;2.5\r\n\r\n".as_bytes(),
        &utf16,
        b"{\"run\": \"r\", \"dollars\": 2.5}\n{\"run\": 7, \"dollars\": 1}\n",
        b"[{\"run\": \"r\", \"dollars\": 2.5}]",
        &zstd::encode_all(&b"run,dollars\nr,2.5\n"[..], 0).unwrap(),
        &fs::read(sandbox.path("cost.parquet")).unwrap(),
    ];
    let query = "SELECT Dollars * resolved AS n FROM scores JOIN cost USING (run)";
    for file in files {
        sandbox.write("cost", file);
        assert_eq!(sandbox.ok(&["sql", query, "--table", "cost=cost", "--format", "csv"]), "n\n2.5\n", "{file:?}");
    }
}

#[test]
fn figures_that_are_read_as_text_get_a_warning() {
    let sandbox = store();
    sandbox.write("t.csv", "run;dollars;label\n1;9;v1\n2-b;1.234,5;v2\n");

    let ran = sandbox.run(&["sql", "SELECT max(dollars) FROM t", "--table", "t=t.csv"]);

    assert!(ran.stderr.contains("`dollars` is text, because `1.234,5`") && ran.stderr.lines().count() == 1, "{ran:?}");
}

#[test]
fn a_table_that_cannot_be_used_is_refused_with_the_reason() {
    let sandbox = store();
    sandbox.write("ok.csv", "a\n1\n");
    sandbox.write("ragged.csv", "a,b\n1,2\n3,4,5\n");
    sandbox.write("cut.csv", "a,b\n1,\"2\n3,4\n");
    sandbox.write("twice.csv", "a,A\n1,2\n");
    for (table, reason) in [
        ("ok.csv", "give the table a name"),
        ("scores=ok.csv", "there is one already"),
        ("my-cost=ok.csv", "only letters, digits and `_`"),
        ("t=gone.csv", "cannot read `gone.csv`"),
        ("t=ragged.csv", "line 3, column 3: the header has only 2 columns"),
        ("t=cut.csv", "line 2, column b: the file ends inside this cell"),
        ("t=twice.csv", "two columns `a`"),
    ] {
        let message = sandbox.refused(&["sql", "SELECT 1", "--table", table]);
        assert!(message.contains(reason), "{table}: {message}");
    }
    assert!(sandbox.refused(&["sql", "INSERT INTO t VALUES (2)", "--table", "t=ok.csv"]).contains("only queries"));
}

#[test]
fn no_rows_still_make_a_valid_document() {
    let sandbox = store();
    let shown = |format| sandbox.ok(&["sql", "SELECT run FROM attempts WHERE false", "--format", format]);
    assert_eq!(["csv", "json", "jsonl"].map(shown), ["run\n", "[]\n", ""]);
}

#[test]
fn a_repeated_column_name_loses_no_value() {
    let rows = store().sql("SELECT v.line, r.line FROM verdicts v JOIN results r USING (attempt_id) LIMIT 1");
    assert_eq!(rows[0].as_object().unwrap().keys().collect::<Vec<_>>(), ["line", "line_2"]);
}

#[test]
fn a_mistake_gets_one_line_with_the_nearest_name() {
    let sandbox = store();
    for (query, hint) in [
        ("SELECT * FROM verdict", "did you mean `verdicts`?"),
        ("SELECT resloved FROM verdicts", "did you mean `resolved`?"),
        ("SELECT resolved FROM attempts", "it is in verdicts"),
        ("SELECT * FROM attempts WHERE run = \"monday\"", "'single quotes'"),
        ("SELECT line FROM results JOIN failures USING (attempt_id)", "write `table.line`"),
        (
            "SELECT * FROM verdicts PIVOT (count(line) FOR cause IN ('timeout'))",
            "this SQL has no PIVOT; write a column",
        ),
        ("SELECT run COLLATE nocase FROM verdicts", "this SQL has no COLLATE;"),
        ("SELEC 1", "cannot read the query"),
        ("SELECT CAST(run AS INT) FROM attempts", "Cannot cast"),
    ] {
        let message = sandbox.refused(&["sql", query]);
        assert!(message.contains(hint) && message.lines().count() == 1, "{query}: {message}");
    }
}

#[test]
fn sql_changes_nothing_and_reads_no_file() {
    let sandbox = store();
    for statement in [
        "DROP VIEW attempts",
        "DELETE FROM attempts",
        "INSERT INTO results SELECT * FROM results",
        "SELECT 1 AS a INTO mine",
        "SET datafusion.execution.batch_size = 1",
        "COPY (SELECT 1) TO 'copy.csv'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'copy.csv'",
        "CREATE EXTERNAL TABLE t STORED AS JSON LOCATION 'tasks.jsonl'",
    ] {
        assert!(sandbox.refused(&["sql", statement]).contains("only queries"), "{statement}");
    }
    assert!(sandbox.refused(&["sql", "SELECT * FROM 'tasks.jsonl'"]).contains("there is no table"));
    assert!(!sandbox.path("copy.csv").exists());
}

#[test]
fn queries_come_from_a_file_or_standard_input() {
    let sandbox = store();
    sandbox.write("q.sql", "-- how many?\nSELECT count(*) AS n FROM results;\nSELECT ';' AS s;\n");
    let want = "n\n2\ns\n;\n";

    assert_eq!(sandbox.ok(&["sql", "--file", "q.sql", "--format", "csv"]), want);
    let input = File::open(sandbox.path("q.sql")).unwrap();
    assert_eq!(Ran::of(sandbox.command(&["sql", "--format", "csv"]).stdin(input)).stdout, want);
}

#[test]
fn a_failed_query_leaves_the_earlier_parquet_file() {
    let sandbox = store();
    sandbox.ok(&["sql", "SELECT * FROM results", "--out", "r.parquet"]);
    sandbox.refused(&["sql", "SELECT CAST(run AS INT) FROM results", "--out", "r.parquet"]);
    assert_eq!(parquet_rows(&sandbox, "r.parquet"), 2);
}

#[test]
fn export_writes_every_table_and_mixes_with_no_other_files() {
    let sandbox = store();

    let written = json_lines(&sandbox.ok(&["export", "--out", "out", "--format", "jsonl"]));

    assert_eq!(written.len(), testsift_query::tables().count());
    assert_eq!(parquet_rows(&sandbox, "out/results/part-0.parquet"), 2);
    assert_eq!(parquet_rows(&sandbox, "out/flakiness/part-0.parquet"), 0);
    sandbox.write("out/results/mine.parquet", "");
    assert!(sandbox.refused(&["export", "--out", "out"]).contains("mine.parquet"));
}

#[test]
fn rows_of_text_stay_in_order_across_batches() {
    let query =
        "SELECT arrow_cast(lpad(value::text, 6, '0'), 'Utf8View') AS n FROM generate_series(1, 200000) ORDER BY n DESC";
    assert!(store().csv(query).iter().rev().is_sorted());
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let sandbox = store();
    for format in ["table", "csv", "jsonl", "parquet"] {
        let query = "SELECT value, value * value AS square FROM generate_series(1, 500000)";
        let mut command = sandbox.command(&["sql", query, "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 4]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{format}");
    }
}

#[test]
fn colour_and_width_follow_the_environment() {
    let sandbox = store();
    let query = ["sql", "SELECT repeat('x', 200) AS long, 1 AS n"];
    let shown = |settings: &[(&str, &str)]| Ran::of(sandbox.command(&query).envs(settings.iter().copied())).stdout;

    assert!(shown(&[("COLUMNS", "80")]).lines().all(|line| line.chars().count() == 80));
    assert!(shown(&[("CLICOLOR_FORCE", "1")]).contains('\x1b'));
    assert!(!shown(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
}

#[test]
fn sorts_and_joins_spill_past_the_memory_limit_and_what_cannot_is_refused() {
    let sandbox = store();
    let limited = |query: &str| Ran::of(sandbox.command(&["sql", query]).env("TESTSIFT_MEMORY_LIMIT", "64M"));
    let wide = "(SELECT value, repeat('x', 1000) || value AS text FROM generate_series(1, 100000))";

    let sorted = limited(&format!("EXPLAIN ANALYZE SELECT * FROM {wide} ORDER BY -value"));
    assert!(sorted.stdout.contains("spill_count=") && sorted.code == Some(0), "{sorted:?}");
    let long = "(SELECT repeat('x', 100) || value AS text FROM generate_series(1, 700000))";
    let joined = limited(&format!("SELECT count(*) AS n FROM {long} a JOIN {long} b ON a.text = b.text"));
    assert_eq!(joined.stdout.split_whitespace().next_back(), Some("700000"), "{joined:?}");
    let crossed = limited(&format!("SELECT max(a.text || b.text) FROM {wide} a, {wide} b"));
    assert!(crossed.stderr.contains("TESTSIFT_MEMORY_LIMIT"), "{crossed:?}");
}

#[test]
fn a_generated_query_is_answered_or_refused_with_the_way_out() {
    let sandbox = store();
    let run = |condition: String| {
        sandbox.write("query.sql", format!("SELECT count(*) AS n FROM attempts WHERE {condition}"));
        sandbox.run(&["sql", "--file", "query.sql", "--format", "csv"])
    };
    let any_of = |terms| (1..terms).map(|n| format!("run = '{n}' OR ")).collect::<String>() + "run = 'r'";

    assert_eq!(run(any_of(2000)).stdout, "n\n1\n");
    let refused = run(any_of(200_000));
    assert!(refused.code == Some(2) && refused.stderr.contains("--table"), "{refused:?}");
}

#[test]
fn a_damaged_file_is_named_with_the_way_out() {
    let sandbox = store();
    let snapshot =
        testsift_store::Store::open(sandbox.path(".testsift").to_str().unwrap()).unwrap().snapshot().unwrap();
    let file = snapshot.locate(&snapshot.files(testsift_store::Stored::Results)[0].location);
    let whole = fs::read(&file).unwrap();
    let mut bad_page = whole.clone();
    bad_page[4..60].fill(0xff);

    for damaged in [&whole[..whole.len() / 2], &bad_page] {
        fs::write(&file, damaged).unwrap();
        let message = sandbox.refused(&["sql", "SELECT * FROM results"]);
        assert!(message.contains("results.parquet") && message.contains("ingest --repair"), "{message}");
    }
}

#[test]
fn every_column_is_documented_in_order() {
    let sandbox = store();
    for table in testsift_query::tables() {
        let described = sandbox.sql(&format!("DESCRIBE {}", table.name()));
        let mut actual: Vec<_> = described.iter().map(|row| row["column_name"].as_str().unwrap()).collect();
        let columns = table.columns();
        if table.name() == "tasks" {
            actual.truncate(columns.len());
        }
        assert_eq!(actual, columns.iter().map(|column| &column.name).collect::<Vec<_>>());
        assert!(columns.iter().all(|column| !column.meaning.is_empty()), "{}", table.name());
    }
}

#[test]
fn the_table_reference_is_current() {
    let made = Sandbox::new().ok(&["sql", ".schema", "--format", "markdown"]);
    let kept = fs::read_to_string(checkout("docs/tables.md")).unwrap();
    assert!(made == kept, "run `testsift sql .schema --format markdown > docs/tables.md`");
}

#[test]
fn a_column_of_using_needs_no_table_in_where() {
    let sandbox = crate::evaluation::two_runs();
    let count = |join: &str, condition: &str| {
        sandbox.csv(&format!("SELECT count(*) FROM verdicts {join} tasks USING (instance_id) WHERE {condition}"))
    };

    assert_eq!(count("JOIN", "instance_id = 'shop-1'"), ["2"]);
    // No attempt is at the seventh task.
    assert_eq!(
        ["LEFT JOIN", "RIGHT JOIN", "FULL JOIN"].map(|join| count(join, "instance_id = 'shop-7'")),
        [["0"], ["1"], ["1"]]
    );
    assert_eq!(count("JOIN", "instance_id IN (SELECT instance_id FROM verdicts WHERE cause = 'timeout')"), ["2"]);
}
