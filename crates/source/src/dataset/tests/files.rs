use std::io::Write;

use arrow::array::{BinaryArray, Float64Array, TimestampSecondArray};

use super::*;
use crate::dataset::{DatasetError, file, records};

const CSV: &str = r#"instance_id,version,FAIL_TO_PASS,PASS_TO_PASS
shop-1,3.10,"['test_é[a, b]']",[]
shop-2,4.0,['a'],"[""it's"", 'b\\n']"
"#;

fn read(bytes: impl Into<Vec<u8>>) -> Result<Dataset, DatasetError> {
    Dataset::of(DatasetFiles::from_bytes("tasks.data", bytes.into()))
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn with_list(cell: impl Into<Value>) -> Result<Dataset, DatasetError> {
    read(json!({"instance_id": "a", "FAIL_TO_PASS": ["t"], "PASS_TO_PASS": cell.into()}).to_string())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_shape_of_json_gives_the_same_rows() {
    let sample = sample();
    let columns: Vec<_> = sample[0].as_object().unwrap().keys().collect();
    let by_column = |skip: usize, column: fn(&Value, &Value) -> Value| -> Value {
        columns[skip..].iter().map(|key| (*key, column(&sample[0][key], &sample[1][key]))).collect()
    };
    let values = |row: &Value| row.as_object().unwrap().values().cloned().collect::<Value>();
    let without_id = |row: &Value| row.as_object().unwrap().clone().into_iter().skip(1).collect::<Value>();
    let shapes = [
        json!(sample),
        json!({"shop-1": without_id(&sample[0]), "shop-2": without_id(&sample[1])}),
        json!({"0": sample[0], "1": sample[1]}),
        json!({"schema": {"fields": []}, "data": sample}),
        json!({"columns": columns, "index": [0, 1], "data": [values(&sample[0]), values(&sample[1])]}),
        by_column(0, |a, b| json!([a, b])),
        by_column(0, |a, b| json!({"0": a, "1": b})),
        by_column(1, |a, b| json!({"shop-1": a, "shop-2": b})),
    ];
    for shape in shapes {
        assert_eq!(rows(&read(format!("{shape:#}")).unwrap()), sample, "{shape}");
    }
}

#[test]
fn encoding_compression_and_spelling_change_nothing() {
    let text = lines(&sample());
    let forms: [Vec<u8>; 14] = [
        format!("\u{feff}{}\r\n", text.replace('\n', "\r\n\u{feff}")).into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [&b"\x50\x2a\x4d\x18\x04\0\0\0skip"[..], &zstd::encode_all(text.as_bytes(), 1).unwrap()].concat(),
        gzip(text.as_bytes()),
        zstd::encode_all(text.as_bytes(), 1).unwrap(),
        text.replace("FAIL_TO_PASS", "fail_to_pass").replace("instance_id", "Instance ID").into(),
        text.replace("\"3.10\"", "3.10").into(),
        CSV.into(),
        format!("[draft] tasks, \"v2\n\n{CSV},,,\n").into(),
        format!("sep=;\n{}", CSV.replace(',', ";").replace("; ", ", ")).into(),
        CSV.replace(',', "\t").replace("\t ", ", ").into(),
        CSV.replace('\n', "\r").into(),
        CSV.lines().map(|line| format!(",{line},\n")).collect::<String>().into(),
        CSV.trim_end().into(),
    ];
    for (number, form) in forms.into_iter().enumerate() {
        assert_eq!(rows(&read(form).unwrap()), sample(), "form {number}");
    }
}

#[test]
fn a_list_may_be_spelled_by_json_python_or_numpy() {
    let names = json!(["a b", "é'\n"]);
    let twice = Value::from(names.to_string()).to_string();
    let python = [r#"['a b', "é'\n"]"#, r"(u'a b', u'\xe9\'\n',)", "['a b'\n '\\u00e9\\'\\n']"];
    for cell in python.into_iter().chain([names.to_string().as_str(), &twice]) {
        assert_eq!(with_list(cell).unwrap().tasks[0].row["PASS_TO_PASS"], names, "{cell}");
    }
}

#[test]
fn a_damaged_list_is_refused_with_its_row_and_column() {
    assert_refused(with_list("['a', 'b"), "`tasks.data`, row 1, column PASS_TO_PASS: the list is cut short");
    assert_refused(with_list("['a' 'b' ... 'z']"), "NumPy");
    assert_refused(with_list(format!("[\"{}", "é".repeat(32_765))), "32,767");
    for cell in [json!("test_a"), json!("['it''s']"), json!("['a'] b"), json!(7)] {
        assert_refused(with_list(cell), "is not a list of names");
    }
    assert_refused(with_list(json!(["a", null])), "not a test's name");
}

#[test]
fn a_damaged_table_is_refused() {
    assert_refused(read(&CSV[..CSV.len() - 2]), "row 2 (line 3), column PASS_TO_PASS: the file ends inside");
    assert_refused(read(format!("{CSV}\nshop-3,1\n").replace('\n', "\r\n")), "row 3 (line 5), column FAIL_TO_PASS");
    assert_refused(read(format!("{CSV}shop-3,1,['a','b'],[]\n")), "the header has only 4 columns");
    assert_refused(read(CSV.replace("version", "PASS_TO_PASS")), "two columns");
    assert_refused(read(CSV.replace("version", "patch").replace("4.0", &"+".repeat(32_767))), "column patch");
}

#[test]
fn what_is_not_a_dataset_is_named_for_what_it_is() {
    let text = lines(&sample());
    assert_refused(read(" \n"), "no rows");
    assert_refused(read(&text[..text.len() - 9]), "cut short at line 2");
    assert_refused(read(&gzip(text.as_bytes())[..40]), "gzip data is cut short");
    assert_refused(read("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
    assert_refused(read("<!doctype html>"), "web page");
    assert_refused(read(*b"\x89PNG\r\n\x1a\n\0\0"), "binary");
    assert_refused(read(format!("{text}[1]")), "on line 3, in row 1");
    assert_refused(read(r#"{"instance_id": "a"}"#), "column FAIL_TO_PASS: there is no such column");
    assert_refused(read(r#"{"instance_id": "a", "model_patch": ""}"#), "--predictions");
    assert_refused(read(text.replace("shop-2", " ")), "row 2, column instance_id: the cell is blank");
    assert_refused(read([text.as_bytes(), b"\xff"].concat()), "line 3 is not valid UTF-8");
    let latin_1: Vec<_> = CSV.chars().map(|c| c as u8).collect();
    assert_refused(read(latin_1), "line 2 is not valid UTF-8");
    let unmarked: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_refused(read(unmarked), "UTF-16 without a byte-order mark");
}

#[test]
fn a_file_cut_anywhere_is_refused_or_gives_only_whole_rows() {
    let batch = batch(&["a", "b"]);
    for whole in [CSV.into(), lines(&sample()).into(), parquet(&batch), arrow_stream(&batch)] {
        let all = rows(&read(whole.clone()).unwrap());
        for length in 0..whole.len() {
            // Only a cut right after a delimiter cannot be told from a blank cell, and that gets a warning.
            if let Some(dataset) = read(&whole[..length]).ok().filter(|dataset| dataset.warnings.is_empty()) {
                assert!(all.starts_with(&rows(&dataset)), "cut at {length}");
            }
        }
    }
}

#[test]
fn a_cell_over_the_limit_is_refused() {
    let cells = [("patch".to_owned(), "+".repeat(file::MAX_CELL_BYTES + 1).into())].into_iter().collect();
    let error = file::check_cells("big.jsonl", 1, &crate::dataset::Record { line: None, cells }).unwrap_err();
    assert!(error.to_string().starts_with("`big.jsonl`, row 1, column patch: the cell is over the limit of 64 MiB"));
}

#[test]
fn an_instance_may_repeat_only_with_the_same_lists() {
    let mut sample = sample();
    sample.push(sample[1].clone());
    sample[2]["PASS_TO_PASS"].as_array_mut().unwrap().reverse();
    let dataset = read(lines(&sample)).unwrap();
    assert_eq!(ids(&dataset), ["shop-1", "shop-2"]);
    assert!(dataset.warnings[0].contains("counts once (shop-2 in row 3)"));

    sample[2]["FAIL_TO_PASS"] = json!(["other"]);
    assert_refused(read(lines(&sample)), "different FAIL_TO_PASS: at `tasks.data`, row 2 and at `tasks.data`, row 3");
    assert_refused(read(format!(r#"{{"shop-2": {}, "shop-2": {}}}"#, sample[1], sample[2])), "defined twice");
}

#[test]
fn an_empty_fail_to_pass_list_gets_a_warning() {
    let dataset = read(CSV.replace("['a']", "[]")).unwrap();
    assert_eq!(dataset.warnings.len(), 1);
    assert!(dataset.warnings[0].contains("FAIL_TO_PASS is empty") && dataset.warnings[0].contains("shop-2 in row 2"));
}

#[test]
fn the_parser_follows_from_the_repository_unless_it_is_given() {
    let parser = |cells: &str| {
        let dataset = read(format!(r#"{{{cells}, "FAIL_TO_PASS": ["t"], "PASS_TO_PASS": []}}"#)).unwrap();
        dataset.tasks[0].task.log_parser().map(str::to_owned)
    };
    assert_eq!(parser(r#""instance_id": "a", "repo": "django/django""#).as_deref(), Some("parse_log_django"));
    assert_eq!(parser(r#""instance_id": "sympy__sympy-1", "log_parser": """#).as_deref(), Some("parse_log_sympy"));
    assert_eq!(parser(r#""instance_id": "sympy__sympy-1", "log_parser": "mine""#).as_deref(), Some("mine"));
    assert_eq!(parser(r#""instance_id": "shop-1""#), None);
}

#[test]
fn columns_of_any_arrow_type_are_kept() {
    let base = batch(&["a"]);
    let names = base.schema_ref().fields().iter().map(|field| field.name().as_str());
    let more: [(_, ArrayRef); 3] = [
        ("version", Arc::new(Float64Array::from(vec![3.1]))),
        ("created_at", Arc::new(TimestampSecondArray::from(vec![0]).with_timezone("UTC"))),
        ("patch", Arc::new(BinaryArray::from(vec![&b"+1"[..]]))),
    ];
    let batch = RecordBatch::try_from_iter(names.zip(base.columns().to_vec()).chain(more)).unwrap();
    for bytes in [parquet(&batch), arrow_stream(&batch)] {
        let dataset = read(bytes).unwrap();
        let row = json!({"instance_id": "a", "FAIL_TO_PASS": ["test_fixed"], "PASS_TO_PASS": ["test_kept"],
                         "version": "3.1", "created_at": "1970-01-01T00:00:00Z", "patch": "+1"});
        assert_eq!(rows(&dataset), [row]);
        assert!(dataset.warnings[0].contains("cannot tell 3.10 from 3.1"));
    }
}

#[test]
fn predictions_read_as_records_with_what_python_allows_in_json() {
    let text = r#"{"a": {"Model Patch": "NaN \udc80 \ud83d\ude00 \\udc80", "cost": NaN}}"#;
    let records = records("preds.json", text.into()).unwrap();
    let record = json!({"instance_id": "a", "model_patch": "NaN \u{fffd} \u{1f600} \\udc80", "cost": null});
    assert_eq!(json!(records), json!([record]));
}

/// Rows of a tenth of a piece each, so that the file is read in several.
fn long_rows() -> Vec<Value> {
    let row = |n| json!({"instance_id": format!("shop-{n}"), "FAIL_TO_PASS": ["é"], "PASS_TO_PASS": [], "text": "x".repeat(file::PIECE / 10)});
    (1..=25).map(row).collect()
}

#[test]
fn long_json_lines_read_the_same_a_piece_at_a_time() {
    let sample = long_rows();
    let plain = lines(&sample);
    let indented: String = sample[1..].iter().map(|row| format!("{row:#}\n")).collect();
    let from_windows = format!("\u{feff}{}", plain.replace('\n', "\r\n\r\n"));
    let root = tempfile::tempdir().unwrap();
    for saved in [gzip(plain.as_bytes()), plain.into(), from_windows.into(), (lines(&sample[..1]) + &indented).into()] {
        write(root.path(), "tasks", saved);
        let dataset =
            DatasetFiles::open(root.path().join("tasks").to_str().unwrap(), None).and_then(Dataset::of).unwrap();
        assert_eq!(Vec::from_iter(dataset.tasks.iter().map(|task| task.number)), Vec::from_iter(1..=25));
        assert!(dataset.tasks.iter().zip(&sample).all(|(task, row)| task.row["text"] == row["text"]));
    }
}

#[test]
fn damage_in_a_later_piece_is_named_by_its_line_in_the_file() {
    let with = |last: &[u8]| read([lines(&long_rows()).as_bytes(), last].concat());

    assert_refused(with(b"{\"instance_id\": oops}\n"), "at line 26 column");
    assert_refused(with(b"{\"instance_id\": \"a"), "cut short at line 26");
    assert_refused(with(b"{\"instance_id\": \"\xe9\"}\n"), "line 26 is not valid UTF-8");
    assert_refused(with(b"7\n"), "on line 26");
}

#[test]
fn a_huge_file_that_must_be_read_whole_is_refused_unread() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("tasks.csv");
    std::fs::File::create(&path).unwrap().set_len(1 << 40).unwrap();

    assert_refused(
        DatasetFiles::open(path.to_str().unwrap(), None).and_then(Dataset::of),
        "save it as Parquet or JSON Lines",
    );
}
