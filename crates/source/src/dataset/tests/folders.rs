use super::*;
use crate::dataset::hub::Hub;

fn load(path: &Path, split: Option<&str>) -> Result<Dataset, DatasetError> {
    let offline = Hub::from_environment(|name| (name == "HF_HUB_OFFLINE").then(|| "1".to_owned()));
    Dataset::of(DatasetFiles::open_with(path.to_str().unwrap(), split, &offline)?)
}

#[test]
fn a_file_is_named_by_its_stem_and_digested_as_it_is() {
    let (root, bytes) = (tempfile::tempdir().unwrap(), parquet(&batch(&["a"])));
    write(root.path(), "shop-1.2.parquet", &bytes);

    let dataset = load(&root.path().join("shop-1.2.parquet"), Some("dev")).unwrap();

    assert_eq!((dataset.name.as_str(), dataset.split), ("shop-1.2", None));
    assert_eq!(dataset.digest, blake3::hash(&bytes).to_hex().as_str());
    assert!(dataset.warnings[0].contains("has no splits"));
}

#[test]
fn shards_of_one_split_are_read_in_order_and_all_must_be_there() {
    let root = tempfile::tempdir().unwrap();
    for (name, id) in [("test-00001-of-00002", "b"), ("test-00000-of-00002", "a"), ("hard-00000-of-00001", "c")] {
        write(root.path(), &format!("data/{name}.parquet"), parquet(&batch(&[id])));
    }
    let dataset = load(root.path(), None).unwrap();
    assert_eq!((ids(&dataset), dataset.split.as_deref()), (vec!["a", "b"], Some("test")));
    assert_eq!(ids(&load(root.path(), Some("hard")).unwrap()), ["c"]);
    assert_refused(load(root.path(), Some("dev")), "no split `dev`; pass --split with one of: hard, test");

    std::fs::remove_file(root.path().join("data/test-00001-of-00002.parquet")).unwrap();
    assert_refused(load(root.path(), None), "1 of the 2 shards");
}

#[test]
fn a_folder_without_splits_is_read_whole_and_stray_json_is_no_dataset() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), "shop-1/report.json", "{}");
    assert_refused(load(root.path(), None), "holds no dataset");

    write(root.path(), "part-0.parquet", parquet(&batch(&["a"])));
    write(root.path(), "part-1.parquet", parquet(&batch(&["b"])));
    assert_eq!(ids(&load(root.path(), None).unwrap()), ["a", "b"]);
}

#[test]
fn a_saved_folder_gives_the_files_that_its_state_names() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), "dataset_dict.json", r#"{"splits": ["dev", "test"]}"#);
    for split in ["dev", "test"] {
        let state = json!({"_data_files": [{"filename": "data-00000-of-00001.arrow"}], "_split": split});
        write(root.path(), &format!("{split}/state.json"), state.to_string());
        write(root.path(), &format!("{split}/dataset_info.json"), "{}");
        write(root.path(), &format!("{split}/data-00000-of-00001.arrow"), arrow_stream(&batch(&[split])));
        write(root.path(), &format!("{split}/cache-1f.arrow"), arrow_stream(&batch(&["stale"])));
    }
    assert_eq!(ids(&load(root.path(), None).unwrap()), ["test"]);
    assert_eq!(ids(&load(root.path(), Some("dev")).unwrap()), ["dev"]);
    assert_eq!(ids(&load(&root.path().join("dev"), None).unwrap()), ["dev"]);
    assert_refused(load(&root.path().join("dev"), Some("test")), "no split `test`");
}

#[test]
fn a_task_repository_gives_the_tasks_of_one_split() {
    let root = tempfile::tempdir().unwrap();
    for (id, split) in [("shop-1", "test"), ("shop-2", "deprecated")] {
        let yaml = format!("instance_id: {id}\nsplit: {split}\nversion: 3.10\ndatasets:\n- shop/all\n");
        write(root.path(), &format!("tasks/{id}/task.yaml"), yaml);
        write(root.path(), &format!("tasks/{id}/tests.json"), r#"{"FAIL_TO_PASS": ["a"], "PASS_TO_PASS": []}"#);
        write(root.path(), &format!("tasks/{id}/gold.patch"), "+1\r\n");
    }
    let dataset = load(root.path(), None).unwrap();
    let row = json!({"instance_id": "shop-1", "split": "test", "version": "3.10", "datasets": ["shop/all"],
                     "patch": "+1\r\n", "FAIL_TO_PASS": ["a"], "PASS_TO_PASS": []});
    assert_eq!(rows(&dataset), [row]);
    assert_eq!(ids(&load(&root.path().join("tasks"), Some("deprecated")).unwrap()), ["shop-2"]);

    write(root.path(), "tasks/shop-1/gold.patch", "+2\n");
    assert_ne!(load(root.path(), None).unwrap().digest, dataset.digest);
    std::fs::remove_file(root.path().join("tasks/shop-1/tests.json")).unwrap();
    assert_refused(load(root.path(), None), "tests.json");
}

#[test]
fn yaml_aliases_cannot_fill_the_memory() {
    let root = tempfile::tempdir().unwrap();
    let doubling: String = (1..60).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1)).collect();
    write(root.path(), "task.yaml", format!("k0: &k0 x\n{doubling}"));
    assert_refused(load(root.path(), None), "aliases expand");
}

/// A folder with this card, and these files of one task each, whose id is the file's path.
fn with_card(configs: &str, files: &[&str]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    write(
        root.path(),
        "README.md",
        format!("---\nlicense: mit\nconfigs:\n{configs}\n---\n# Tasks\n").replace('\n', "\r\n"),
    );
    files.iter().for_each(|file| write(root.path(), file, parquet(&batch(&[file]))));
    root
}

#[test]
fn a_card_gives_each_configuration_its_splits() {
    let configs = "\
- config_name: python
  default: true
  data_files:
  - split: test
    path: [./py/a.parquet, 'py/deep/**']
  - split: 2024
    path: py/*.parquet
- config_name: go
  data_dir: go
  data_files: '*.jsonl'
- config_name: rust
  data_dir: rs/";
    let files = [
        "py/a.parquet",
        "py/b.parquet",
        "py/deep/er/c.parquet",
        "go/all.jsonl",
        "rs/dev.csv",
        "py/deep/__old__/d.parquet",
        "py/.e.parquet",
        "data/test.parquet",
    ];
    let root = with_card(configs, &files);
    let cases: [(_, _, &[_]); 7] = [
        (None, "test", &["py/a.parquet", "py/deep/er/c.parquet"]),
        (Some("python/test"), "test", &["py/a.parquet", "py/deep/er/c.parquet"]),
        (Some("2024"), "2024", &["py/a.parquet", "py/b.parquet"]),
        (Some("go"), "go/train", &["go/all.jsonl"]),
        (Some("go/train"), "go/train", &["go/all.jsonl"]),
        (Some("rust"), "rust/dev", &["rs/dev.csv"]),
        (Some("rust/dev"), "rust/dev", &["rs/dev.csv"]),
    ];
    for (wanted, split, files) in cases {
        let dataset = load(root.path(), wanted).unwrap();
        assert_eq!((dataset.split.as_deref(), &ids(&dataset)[..]), (Some(split), files), "{wanted:?}");
    }
    for wanted in ["dev", "go/test", "java/test"] {
        assert_refused(load(root.path(), Some(wanted)), "pass --split with one of: 2024, go/train, rust, test");
    }
}

#[test]
fn configurations_without_a_default_are_never_merged_or_guessed() {
    let configs = "- {config_name: a, data_files: [{split: test, path: a/*}]}\n\
                   - {config_name: b, data_files: [{split: test, path: b/*}]}";
    let both = with_card(configs, &["a/test.parquet", "b/test.parquet"]);
    assert_refused(load(both.path(), None), "pass --split with one of: a/test, b/test");

    let only_one = load(with_card(configs, &["b/test.parquet"]).path(), None).unwrap();
    assert_eq!((only_one.split.as_deref(), ids(&only_one)), (Some("b/test"), vec!["b/test.parquet"]));
}

#[test]
fn a_card_that_is_malformed_or_names_a_missing_file_is_refused() {
    let cases = [
        ("- data_files: a.parquet", "`configs` are malformed (missing field `config_name`"),
        ("- {config_name: a, data_files: '**.parquet'}", "in `**.parquet`"),
        ("- {config_name: a, data_files: [a.parquet, b.parquet]}", "names the files `b.parquet`"),
        ("- [", "not valid YAML"),
    ];
    for (configs, words) in cases {
        assert_refused(load(with_card(configs, &["a.parquet"]).path(), None), words);
    }
}
