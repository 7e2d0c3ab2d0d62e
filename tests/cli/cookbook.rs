//! The queries of `docs/cookbook.md`, on the demo.

use crate::sandbox::{Sandbox, checkout};

#[test]
fn every_query_of_the_cookbook_has_an_answer() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &checkout("corpora/demo/logs"), "--dataset", &checkout("corpora/demo/tasks.jsonl")]);
    let page = std::fs::read_to_string(checkout("docs/cookbook.md")).unwrap();
    let queries: Vec<_> = page.split("```sql\n").skip(1).map(|block| block.split_once("```").unwrap().0).collect();

    assert!(queries.len() >= 12);
    for query in queries {
        assert!(!sandbox.sql(query).is_empty(), "no rows from {query}");
    }
}
