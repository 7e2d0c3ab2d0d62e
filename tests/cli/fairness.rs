//! Whether a failure was fair: flaky tests, names that the statement never gives, and broken images.

use serde_json::Value;

use crate::diagnosing::{not_loading, raising};
use crate::evaluation::{GOLD, NO_PATCH, diff, pytest, task};
use crate::sandbox::Sandbox;

/// A task that lists `a` and `c`, whose gold patch and test patch add these lines.
fn stated(instance: &str, statement: &str, gold: &str, tests: &str) -> Value {
    let adding = |file, lines: &str| diff(file, &lines.replace('\n', "\n+")).replace("+1 @@", "+1,99 @@");
    let mut row = task(instance, "a", "c");
    row["problem_statement"] = statement.into();
    row["patch"] = adding("shop.py", gold).into();
    row["test_patch"] = adding("t.py", tests).into();
    row
}

const VERDICTS: &str = "SELECT run, blame, diagnosis FROM verdicts WHERE phase = 'candidate' ORDER BY 1";

#[test]
fn a_test_that_is_flaky_apart_from_the_patch_is_the_datasets_fault_if_it_alone_fails() {
    let sandbox = Sandbox::new();
    for (run, change, log) in [
        ("gold-1", GOLD, pytest("a b c d")),
        ("gold-2", GOLD, pytest("a b! c d")),
        ("gold-3", GOLD, pytest("a b c d!").replace("pytest-7.4.4", "pytest-9.0.2")),
        ("1-alone", "u", pytest("a b! c d")),
        ("2-with-another", "v", pytest("a! b! c d")),
        ("3-otherwise", "w", pytest("a b! c d").replace("ValueError", "KeyError")),
        ("4-own-flake", "x", pytest("a b c! d")),
        ("5-own-flake", "x", pytest("a b c d")),
        ("6-drift", "y", pytest("a b c d!")),
    ] {
        sandbox.attempt(run, "shop-1", change, &log);
    }
    sandbox.ingest_with(&[task("shop-1", "a", "b c d")]);

    assert_eq!(
        sandbox.csv(VERDICTS),
        [
            "1-alone,dataset,flaky_test",
            "2-with-another,patch,makes_worse",
            "3-otherwise,patch,breaks_others",
            "4-own-flake,patch,breaks_others",
            "5-own-flake,,",
            "6-drift,patch,breaks_others",
        ]
    );
    let explain = |run| sandbox.ok(&["explain", "shop-1", "--run", run]);
    assert!(explain("1-alone").contains("Blame:     dataset (only tests that are known to be flaky failed)"));
    assert!(explain("4-own-flake").contains("not known to fail"));
}

#[test]
fn a_name_is_unstated_only_if_gold_alone_gives_it_and_nothing_else_fails() {
    let sandbox = Sandbox::new();
    let lacking = not_loading("ImportError: cannot import name 'tax' from 'shop' (/testbed/shop.py)");
    let member = |class| {
        raising("a! c", "t.py", "cart.tax()", &format!("AttributeError: '{class}' object has no attribute 'tax'"))
    };
    for (run, instance, change, log) in [
        ("1-import", "shop-1", "x", lacking.clone()),
        ("2-member", "shop-1", "y", member("Cart")),
        ("3-wrong-type", "shop-1", "z", member("NoneType")),
        ("4-guessed", "shop-1", "tax = 1", lacking.clone()),
        ("5-empty", "shop-1", NO_PATCH, lacking.clone()),
        ("6-stated", "shop-2", "x", lacking.clone()),
        ("7-no-statement", "shop-3", "x", lacking),
        (
            "8-also-breaks",
            "shop-1",
            "w",
            member("Cart")
                .replace("PASSED t.py::c", "FAILED t.py::c - KeyError: 1")
                .replace("c PASSED", "c FAILED")
                .replace("1 failed, 1 passed", "2 failed"),
        ),
    ] {
        sandbox.attempt(run, instance, change, &log);
    }
    sandbox.attempt("5-empty", "shop-2", "x", &pytest("a c"));
    let row = |instance, statement| stated(instance, statement, "def tax():", "from shop import tax");
    sandbox.ingest_with(&[row("shop-1", "Totals are low."), row("shop-2", "Add `Tax`."), row("shop-3", "")]);

    assert_eq!(
        sandbox.csv(
            "SELECT run, blame FROM verdicts WHERE blame <> 'patch' OR diagnosis = 'needs_unstated_name' ORDER BY 1"
        ),
        ["1-import,dataset", "2-member,dataset"]
    );
    assert_eq!(
        sandbox.csv("SELECT instance_id, name, detail FROM findings WHERE kind = 'needs_unstated_name'"),
        ["shop-1,tax,3 attempts fail for want of it"]
    );
    assert!(
        sandbox.ok(&["explain", "shop-1", "--run", "1-import"]).contains("dataset (the tests need `tax`, which gold")
    );

    sandbox.ingest_with(&[row("shop-1", "There is no tax().")]);
    assert_eq!(sandbox.csv("SELECT count(*) FROM verdicts WHERE blame = 'dataset'"), ["0"]);
}

#[test]
fn a_package_that_only_gold_adds_is_never_the_images_fault() {
    let sandbox = Sandbox::new();
    let mut rows = Vec::new();
    for (instance, statement) in [("shop-1", "Read settings."), ("shop-2", "Use YAML."), ("shop-3", "")] {
        for change in ["x", "y", "z"] {
            sandbox.attempt(change, instance, change, &not_loading("ModuleNotFoundError: No module named 'yaml'"));
        }
        let mut row = stated(instance, statement, "import yaml", "import yaml");
        row["patch"] = (diff("shop.py", "import yaml") + &diff("requirements.txt", "PyYAML>=6")).into();
        rows.push(row);
    }
    sandbox.ingest_with(&rows);

    assert_eq!(
        sandbox.csv("SELECT DISTINCT instance_id, blame, diagnosis FROM verdicts ORDER BY 1"),
        ["shop-1,dataset,needs_unstated_name", "shop-2,patch,does_not_load", "shop-3,unknown,does_not_load"]
    );
}

#[test]
fn exact_words_are_unstated_only_where_the_patch_says_it_in_others() {
    let sandbox = Sandbox::new();
    let got = |input| {
        let error = format!("AssertionError: Regex pattern did not match.\n Regex: 'must be below'\n Input: '{input}'");
        raising("a! c", "t.py", "check()", &error)
    };
    sandbox.attempt("own-words", "shop-1", "raise ValueError('rate too high')", &got("rate too high"));
    sandbox.attempt("unchanged", "shop-1", "log('some other words')", &got("math domain error"));
    let (gold, tests) = ("raise ValueError('a rate must be below %d' % TOP)", "raises(match='must be below')");
    sandbox.ingest_with(&[stated("shop-1", "Refuse high rates.", gold, tests)]);

    assert_eq!(sandbox.csv(VERDICTS), ["own-words,dataset,needs_unstated_name", "unchanged,patch,wrong_result"]);
}

#[test]
fn a_dataset_alone_shows_what_a_statement_lacks_or_gives_away() {
    let sandbox = Sandbox::new();
    let fix = "if rate is not None and rate > 0:";
    sandbox.ingest_with(&[
        stated("function", "", "def add_tax():", "shop.add_tax()"),
        stated("gives", &format!("It should be `{}`.", fix.replace(" > ", ">")), fix, "check()"),
        stated(
            "gives-little",
            fix,
            &format!("{fix}\n    total = add(total, rate * total, rounding=HALF_EVEN)"),
            "check()",
        ),
        stated("keyword", "Round it.", "def total(cart, round_up=False):", "total(cart, round_up=True)"),
        stated("name", "Tax it.", "def add_tax():", "shop.add_tax()"),
        stated("override", "Tax it.", "    def get_total(self):", "cart.get_total()"),
        stated("plain-word", "Tax it.", "def read():", "file.read()"),
        stated("stated", "I want add_tax().", "def add_tax():", "shop.add_tax()"),
        stated("wording", "Refuse it.", "fail(f'{rate} is not a valid rate')", "assert '7 is not a valid rate' in out"),
    ]);

    assert_eq!(
        sandbox.csv("SELECT kind, instance_id, coalesce(name, detail) FROM findings ORDER BY 2"),
        [
            format!("statement_gives_fix,gives,{fix}").as_str(),
            "needs_unstated_name,keyword,round_up",
            "needs_unstated_name,name,add_tax",
            "needs_unstated_name,wording,is not a valid rate",
        ]
    );
    assert!(sandbox.ok(&["audit"]).contains("needs_unstated_name: 3 in 3 instances"));
}

#[test]
fn a_broken_image_is_not_the_patchs_fault_and_does_not_make_a_task_hard() {
    let sandbox = Sandbox::new();
    let no_library = not_loading("ImportError: libGL.so.1: cannot open shared object file: No such file or directory");
    let removed = "AttributeError: `np.Inf` was removed in the NumPy 2.0 release. Use `np.inf` instead.";
    let raised_in = |file| raising("a! c", file, "raise AttributeError(", removed);
    let in_numpy = raised_in("/opt/lib/python3.9/site-packages/numpy/__init__.py");
    for (run, instance, change, log) in [
        ("environment-1", "shop-1", "x", &no_library),
        ("environment-2", "shop-2", "x", &in_numpy),
        ("patch-uses-it", "shop-2", "np.Inf", &in_numpy),
        ("patch-own-notice", "shop-2", "y", &raised_in("/testbed/shop/old.py")),
        ("patch-the-task-itself", "shop-3", "x", &in_numpy),
        ("resolved", "shop-2", "z", &pytest("a c")),
    ] {
        sandbox.attempt(run, instance, change, log);
    }
    let mut porting = task("shop-3", "a", "c");
    porting["patch"] = diff("shop.py", "np.inf").replace("-old", "-np.Inf").into();
    sandbox.ingest_with(&[task("shop-1", "a", "c"), task("shop-2", "a", "c"), porting]);

    assert_eq!(sandbox.csv("SELECT run, blame FROM verdicts WHERE NOT starts_with(run, blame)"), [""; 0]);
    assert_eq!(
        sandbox.csv("SELECT blame_reason FROM verdicts WHERE blame_reason IS NOT NULL ORDER BY run"),
        ["a compiled library in the image does not load", "an installed library no longer has `Inf`"]
    );
    assert_eq!(
        sandbox.csv("SELECT instance_id, attempts, broken, round(rate, 2) FROM task_scores ORDER BY rate"),
        ["shop-3,1,0,0.0", "shop-2,4,1,0.33", "shop-1,1,1,"]
    );
}

#[test]
fn statements_and_patches_are_in_tables() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", "shop-1", "mine", &pytest("a c"));
    sandbox.ingest_with(&[stated("shop-1", "Two\nlines", "theirs", "tested"), task("shop-2", "a", "c")]);

    assert_eq!(
        sandbox.csv(
            "SELECT instance_id, length(problem_statement), t.patch LIKE '%+theirs%', test_patch LIKE '%+tested%',
                p.patch LIKE '%+mine%'
            FROM task_texts t LEFT JOIN patches p USING (instance_id) ORDER BY 1"
        ),
        ["shop-1,9,true,true,true", "shop-2,,false,false,"]
    );
}
