//! A few lines of the kind that each official parser outside Python reads, with the forms that it trips on.
//!
//! They are in `tests/fixtures`, and written by hand. The differential test damages them, along with the real logs in `corpora/`.

use testsift_grade::swebench::Parser;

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
    let name = match parser {
        Parser::Jekyll | Parser::ImmutableJs | Parser::Next | Parser::Lighthouse => return None,
        _ if parser.is_python() => return None,
        Parser::BpmnJs | Parser::ChartJs | Parser::Openlayers => "browsers".to_owned(),
        Parser::Carbon | Parser::Grommet | Parser::ReactPdf => "jest".to_owned(),
        Parser::Eslint | Parser::Highlightjs => "mocha".to_owned(),
        _ => format!("{parser:?}").to_lowercase(),
    };
    Some(std::fs::read_to_string(format!("{}/tests/fixtures/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap())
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
