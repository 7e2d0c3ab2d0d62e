//! The queries of `docs/sql.md`, on the demo. The rows follow from the table in `corpora/demo/README.md`.

use crate::sandbox::{Sandbox, checkout};

/// The rows of the query under each heading, as CSV.
fn expected(heading: &str) -> &'static [&'static str] {
    match heading {
        "The hardest tasks" => &[
            "demo__cart-2,0.5,2,false",
            "demo__geometry-1,0.5,2,false",
            "demo__geometry-2,0.5,2,false",
            "demo__library-1,0.5,2,false",
            "demo__library-2,0.5,2,false",
            "demo__cart-1,1.0,2,false",
        ],
        "Why attempts fail, and whose fault it is" => {
            &["p2p_failed,patch,2", "collection_error,patch,1", "f2p_failed,patch,1", "patch_apply_failed,patch,1"]
        }
        "Fixes that broke something else" => &[
            "candidate-a,demo__library-1,A book that comes back early costs nothing.,failed",
            "candidate-b,demo__geometry-2,test_distance,error",
        ],
        "Flaky PASS_TO_PASS tests" => &["demo__cart-2,tests/test_checkout.py::test_receipt_lists_items,gold,3,4"],
        "Attempts that only a flaky test kept from resolving" => {
            &["gold-2,demo__cart-2,tests/test_checkout.py::test_receipt_lists_items"]
        }
        _ => panic!("give the query under `{heading}` its expected rows"),
    }
}

#[test]
fn every_query_of_the_cookbook_gives_its_rows() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &checkout("corpora/demo/logs"), "--dataset", &checkout("corpora/demo/tasks.jsonl")]);
    let page = std::fs::read_to_string(checkout("docs/sql.md")).unwrap();
    let sections: Vec<_> = page.split("\n### ").skip(1).collect();

    assert_eq!([sections.len(), page.matches("```sql").count()], [5, 5]);
    for section in sections {
        let heading = section.lines().next().unwrap();
        let query = section.split_once("```sql\n").unwrap().1.split_once("```").unwrap().0;
        assert_eq!(sandbox.csv(query), expected(heading), "{heading}");
    }
}
