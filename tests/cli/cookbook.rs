//! The queries of `docs/cookbook.md`, on the demo. The rows follow from the table in `corpora/demo/README.md`.

use crate::sandbox::{Sandbox, checkout};

/// The rows of the query under each heading, as CSV.
fn expected(heading: &str) -> &'static [&'static str] {
    match heading {
        "The share that each run resolves" => &["candidate-b,model-b,6,5,83.3", "candidate-a,model-a,6,2,33.3"],
        "The hardest tasks" => &[
            "demo__cart-2,0.5,2,false",
            "demo__geometry-1,0.5,2,false",
            "demo__geometry-2,0.5,2,false",
            "demo__library-1,0.5,2,false",
            "demo__library-2,0.5,2,false",
            "demo__cart-1,1.0,2,false",
        ],
        "Scores by repository" => &["demo/cart,4,3", "demo/geometry,4,2", "demo/library,4,2"],
        "Where the official grader differs, and why" => &[
            "true,true,,29",
            "false,false,,12",
            "true,false,\"swebench misses a pass: `test_fine_is_capped (tests.test_loans.LoanTests.test_fine_is_capped)` \
             passed on line 14, where its parser does not find that name\",1",
        ],
        "Why attempts fail, and whose fault it is" => {
            &["p2p_failed,patch,2", "collection_error,patch,1", "f2p_failed,patch,1", "patch_apply_failed,patch,1"]
        }
        "The commonest failures" => &[
            "assertion,AssertionError at: assert cart.shipping(<num>) == <num>,1",
            "assertion,\"AssertionError at: self.assertEqual(loans.fine(<num>), <num>)\",1",
            "lookup,IndexError: tuple index out of range,1",
            "import,ModuleNotFoundError: No module named 'slugify',1",
        ],
        "Fixes that broke something else" => &[
            "candidate-a,demo__library-1,A book that comes back early costs nothing.,failed",
            "candidate-b,demo__geometry-2,test_distance,error",
        ],
        "Patches that stop the tests from loading" => {
            &["candidate-a,demo__library-2,ModuleNotFoundError,No module named 'slugify',24"]
        }
        // Six tests fail before and 23 pass. Two of candidate-a's attempts run none of their five.
        "What each run changed" => &[
            "candidate-a,FAIL_TO_FAIL,3",
            "candidate-a,FAIL_TO_PASS,3",
            "candidate-a,PASS_TO_FAIL,9",
            "candidate-a,PASS_TO_PASS,14",
            "candidate-b,FAIL_TO_PASS,6",
            "candidate-b,PASS_TO_FAIL,1",
            "candidate-b,PASS_TO_PASS,22",
        ],
        "Flaky PASS_TO_PASS tests" => &["demo__cart-2,tests/test_checkout.py::test_receipt_lists_items,gold,3,4"],
        "Attempts that only a flaky test kept from resolving" => {
            &["gold-2,demo__cart-2,tests/test_checkout.py::test_receipt_lists_items"]
        }
        "Partial credit, for a reward" => &[
            "candidate-a,demo__cart-1,1.0",
            "candidate-a,demo__cart-2,0.0",
            "candidate-a,demo__geometry-1,0.0",
            "candidate-a,demo__geometry-2,1.0",
            "candidate-a,demo__library-1,0.0",
            "candidate-a,demo__library-2,0.0",
            "candidate-b,demo__cart-1,1.0",
            "candidate-b,demo__cart-2,1.0",
            "candidate-b,demo__geometry-1,1.0",
            "candidate-b,demo__geometry-2,0.0",
            "candidate-b,demo__library-1,1.0",
            "candidate-b,demo__library-2,1.0",
        ],
        _ => panic!("give the query under `{heading}` its expected rows"),
    }
}

#[test]
fn every_query_of_the_cookbook_gives_its_rows() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &checkout("corpora/demo/logs"), "--dataset", &checkout("corpora/demo/tasks.jsonl")]);
    let page = std::fs::read_to_string(checkout("docs/cookbook.md")).unwrap();
    let sections: Vec<_> = page.split("\n### ").skip(1).collect();

    assert_eq!([sections.len(), page.matches("```sql").count()], [12, 12]);
    for section in sections {
        let heading = section.lines().next().unwrap();
        let query = section.split_once("```sql\n").unwrap().1.split_once("```").unwrap().0;
        assert_eq!(sandbox.csv(query), expected(heading), "{heading}");
    }
}
