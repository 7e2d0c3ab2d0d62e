//! A few lines of the kind that each official parser outside Python reads, with the forms that it trips on.
//!
//! They are written by hand. The differential test damages them, along with the real logs in `corpora/`.

use testsift_grade::swebench::Parser;

const MOCHA: &str = "\n\n  cart\n    ✓ adds (52ms)\n    1) rounds\n    with a coupon\n      ✓ applies\n      ✔ waits (1mms) a while\n      \
    2) expires (80ms)\n\n  stock\n    ✔ counts\n\n\n  4 passing (90ms)\n  2 failing\n\n  1) cart\n       rounds:\n     AssertionError: 1 == 2\n      \
    at Context.<anonymous> (test/cart.js:3:9)\n\n  2) cart\n       with a coupon\n         expires:\n     Error: late\n";
const MOCHA_JSON: &str = "{\n  \"stats\": {\n    \"passes\": 2\n  },\n  \"failures\": [\n    {\n      \"fullTitle\": \"cart rounds\",\n      \
    \"err\": {}\n    }\n  ],\n  \"passes\": [\n    {\n      \"fullTitle\": \"cart adds\",\n      \"err\": {}\n    },\n    {\n      \
    \"fullTitle\": \"cart \\\"sums\\\" \\u00e9\",\n      \"duration\": 1\n    }\n  ]\n}\n";
const JEST: &str = "PASS src/stock.test.js (5.2 s)\nPASS src/till.test.js (12ms) (3s)\nFAIL src/cart.test.js (1.5s)\n✓ top\n  cart\n    ✓ adds (2 ms)\n    \
    ✕ rounds (3ms)\n    with a coupon\n      ✓ applies (1s)\n      ○ skipped expires\n  stock\n    ✓ counts\n\n  ● cart › rounds\n\n    ✓ quoted\n\
    FAIL src/stock.test.js\nTest Suites: 1 failed, 2 total\n";
const BROWSERS: &str = "\x1b[1A\x1b[2KPhantomJS 2.1.1 (Linux 0.0.0) cart adds FAILED\n\x1b[2KPhantomJS 2.1.1 (Linux x86_64) cart sums FAILED\n\
    Chrome Headless 120.0.6099 (Linux x86_64) cart  rounds (up) FAILED\nHeadlessChrome 74.0 (Linux 0.0.0) cart waits FAILED\n\
    \x1b[31mChrome 120.0.0 (Linux x86_64) stock counts FAILED\x1b[39m\nChrome 120.0.0 (Linux 0.0.0) stock moves FAILED\n\tError: 1 is not 2\n\
    case ./cases/map/main.js: mismatch 0.01\n  1) tile\n       loads:\n     TypeError: no\nChrome 120.0.0 (Linux x86_64): Executed 9 of 9 (2 FAILED)\n";

/// What a log must show before `parser` reads any of it.
pub(crate) fn command(parser: Parser) -> &'static str {
    match parser {
        Parser::Calypso => "+ ./node_modules/.bin/jest --verbose\n",
        Parser::Prismjs => "+ ./node_modules/.bin/mocha tests/run.js --reporter json\n",
        Parser::LighthouseJson => "+ ./node_modules/.bin/mocha --reporter json test/cart.js\n",
        Parser::LighthouseMocha => "running 2 test files\n",
        Parser::NextKarma => "+ xvfb-run npm test\n",
        Parser::NextCypress => "  Running:  cart-spec.js     (1 of 2)\n",
        _ => "",
    }
}

/// None for a Python parser, and for one that only chooses another.
pub(crate) fn sample(parser: Parser) -> Option<String> {
    let output = match parser {
        Parser::Redis => {
            "[ok]: SET and GET (3 ms)\n[ok]: TTL in seconds (1s)\n[err]: DEL in a loop in tests/unit/keys.tcl\n[skip]: AOF\n\
             [ignore]: large memory flag not provided\n[exception]: lost\n"
        }
        Parser::Jq => "PASS: tests/shtest\nFAIL: tests/jqtest\nSKIP: tests/onigtest\n# PASS:  1\n",
        Parser::Doctest => {
            "<?xml version=\"1.0\"?>\n<doctest binary=\"t\">\n<TestSuite>\n<TestCase name=\"cart &amp; till\">\n<SubCase name=\"adds\">\n\
             <Expression success=\"true\">\n1 &lt; 2\n</Expression>\n</SubCase>\n<SubCase name=\"sums\">\n<SubCase name=\"rounds\">\n\
             <Expression success=\"false\"/>\n</SubCase>\n<SubCase/>\n</SubCase>\n</TestCase>\n<TestCase name=\"stock\"/>\n</TestSuite>\n</doctest>\n"
        }
        Parser::Micropython => "pass  basics/try4.py\nFAIL  basics/int1.py\nskip  thread/lock.py\npassed 1\n",
        Parser::Googletest => {
            "[ RUN      ] Cart.Adds\n[       OK ] Cart.Adds (0 ms)\n1: [  FAILED  ] All/Cart.Fits/1, where GetParam() = (1, 2) (3 ms)\n\
             [  FAILED  ] Cart.Rounds\n"
        }
        Parser::Gotest => {
            "--- FAIL: TestRounds (0.00s)\n    --- PASS: TestRounds/up_(1) (0.00s)\n--- SKIP: TestTax (0.01s)\n"
        }
        Parser::Cargo => {
            "test tests::adds ... ok\ntest rounds ... FAILED\ntest tax ... ignored\ntest a - should panic ... ok\n"
        }
        Parser::Maven => {
            "+ mvn test -Dtest=shop.CartTest#adds -B\n+ mvn -Dtest=x -Dtest=CartTest\n[INFO] BUILD SUCCESS\n[INFO] BUILD FAILURE\n\
             [INFO] BUILD SUCCESS\n+ mvn test -Dtest=StockTest\n"
        }
        Parser::Ant => {
            "    [junit] [PASS] javac-Val.java(shop.Cart)\n    [junit] [FAIL] rounds(shop.Cart)\n    [junit] [ERR] tax(shop.Cart)\n"
        }
        Parser::Gradle => {
            "> Task :test FAILED\nshop.CartTest > adds PASSED\nCartTest > rounds()  FAILED\nshop.CartTest > waits\nWARNING: slow\nPASSED\nFAILED\n"
        }
        Parser::Phpunit => {
            " ✔ Early\nCart (Shop\\Cart)\n ✔ Adds\n ✘ Fits with data set #1\n ↩ Waits\n\nStock\n ✔ Counts  1 ms\nOK (3 tests)\n"
        }
        Parser::Minitest => {
            "CartTest#test_: A cart should add.  = 0.01 s = .\nCartTest#test_: it should round. = 0.00 s = F\nT#a. b. = 0.00 s = S\n"
        }
        Parser::Cucumber => {
            "features/cart.feature:6  Add a line .....\nfeatures/cart.feature:9  Round it ..F--\nOne step .\n"
        }
        Parser::RubyUnit => {
            "CartTest: \n  test_adds:\t\t.: (0.000)\n  test: a: rounds:\tF\n  test_tax[a]: E\n  test_waits: O\nError: Failed\n"
        }
        Parser::Rspec => "adds a line - passed\nrounds - ./spec/cart_spec.rb[1:2] - failed\nwaits - pending\n",
        Parser::Jest | Parser::Carbon | Parser::ReactPdf | Parser::Grommet => JEST,
        Parser::Calypso => &JEST.replace("✓ top", " ✓ top"),
        Parser::JestJson => "[PASSED] cart > adds\n[FAILED] cart > rounds\n[PENDING] cart > waits\n",
        Parser::Vitest => {
            " ✓ a.test.js > cart > adds 2ms\n × a.test.js > issue 12\n ↓ a.test.js > waits [skipped]\n ✓ a.test.js > 3 s\n"
        }
        Parser::Karma => {
            "  early\nINFO [launcher]: Starting browser Chrome\n  cart\n    ✔ adds\n    with a coupon\n      ✖ expires\n  stock\n    ✔ counts\n\
             SUMMARY:\n✔ 2 tests completed\n"
        }
        Parser::Tap => "ok 1 adds\nnot ok 2 - rounds\n    ok 3 waits # SKIP\nok 4\n# tests 4\n",
        Parser::ChartJs | Parser::BpmnJs | Parser::Openlayers => BROWSERS,
        Parser::Marked => {
            "Failures:\n1) cart rounds \n  Message:\n    2) quoted\n12) stock counts\n3 specs, 2 failures\n"
        }
        Parser::Eslint | Parser::Highlightjs | Parser::LighthouseMocha | Parser::NextCypress => MOCHA,
        Parser::P5js => &format!(
            "{MOCHA}  3) svg <g>a:<g></g></g>\n\x1b[31m   draws:\x1b[0m\n{{\n  4) quoted:\n}}\n[\n  5) listed:\n]\n[1:]\n  6) <b><b>x</b> is bold:\n"
        ),
        Parser::Prismjs | Parser::LighthouseJson => MOCHA_JSON,
        Parser::Quarto => {
            "[smoke] > render /tmp/a1.qmd to /tmp/b2/x ... \x1b[32mok\x1b[0m (3s)\n[unit] > sums /tmp/b2/y ... \x1b[31mFAILED\x1b[0m\n[unit] > waits ...\n\
             [unit] \x1b[34mINFO\x1b[0m\n[unit] 1 passed (2 steps) 1 failed\n ERRORS \n[unit] > late ... \x1b[32mok\n"
        }
        Parser::NextKarma => {
            "  early\nStarting browser Chrome\n  cart\n    \x1b[32m✓ \x1b[39madds\n    input\n      ✗ rounds ✓\n\tAssertionError:   # cart.js:3\n  ✓ x\n\n\
             WARN: ✓ noise\n  stock\n    ✓ counts \nTOTAL: 1 FAILED, 2 SUCCESS\n  ✓ late\n"
        }
        _ => return None,
    };
    Some([command(parser), output].concat())
}

#[test]
fn each_parser_reads_its_sample() {
    let mut record = String::new();
    for (parser, sample) in Parser::all().filter_map(|parser| Some((parser, sample(parser)?))) {
        let map = parser.parse(&sample);
        assert!(map.len() >= 2 && map.iter().any(|(_, status, _)| status == "FAILED"), "{parser:?}: {map:?}");
        record += &format!("{parser:?}\n");
        record.extend(map.iter().map(|(name, status, line)| format!("    {line:2} {status} {name:?}\n")));
    }
    insta::assert_snapshot!(record);
}
