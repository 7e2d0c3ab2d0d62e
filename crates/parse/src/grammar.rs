//! Line grammars: a runner described in a TOML file. `docs/runners.md` is their manual.

mod error;
mod file;
mod machine;
mod rules;

use std::sync::{Arc, OnceLock};

pub use self::error::GrammarError;
use self::error::Mistake;
use self::file::{Example, GrammarFile};
use self::rules::Rules;
use crate::runners::{self, Input, Placement, Run, Runner};
use crate::{Log, Reader, Tally};

/// How to read one runner's output, line by line. Give it to [`Reader::with_grammar`](crate::Reader::with_grammar).
///
/// ```
/// use testsift_parse::{Grammar, Log, Reader};
///
/// let grammar = Grammar::from_toml(
///     r#"
///     name = "checks"
///     detect = ["check: "]
///     status = { good = "passed", bad = "failed" }
///     result = [{ pattern = '^check: (?<name>.+) is (?<status>\w+)$' }]
///     "#,
/// )?;
/// let (reader, log) = (Reader::new().with_grammar(grammar), Log::decode(b"check: the door is good\n")?);
/// assert_eq!(reader.read(&log).tests[0].id, "the door");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Grammar {
    file: Arc<GrammarFile>,
    rules: Arc<Rules>,
}

impl Grammar {
    /// Compiles a grammar, and runs its examples.
    pub fn from_toml(source: &str) -> Result<Self, GrammarError> {
        Self::checked(source).map_err(|mistake| mistake.locate(source))
    }

    /// The name that readings give as their framework.
    pub fn name(&self) -> &str {
        self.file.name.get_ref()
    }

    /// Whether the text holds any of its `detect` strings.
    pub(crate) fn shows_in(&self, text: &str) -> bool {
        runners::holds_any(text, &self.signs())
    }

    fn checked(source: &str) -> Result<Self, Mistake> {
        let file = GrammarFile::parse(source)?;
        let grammar = Self { rules: Arc::new(Rules::compile(&file)?), file: Arc::new(file) };
        grammar.file.example.iter().try_for_each(|example| grammar.try_example(example))?;
        Ok(grammar)
    }

    fn try_example(&self, example: &Example) -> Result<(), Mistake> {
        let about_log = |message: String| Mistake::new(example.log.span(), message);
        let log = Log::decode(example.log.get_ref().as_bytes())
            .map_err(|error| about_log(format!("this example is no log: {error}")))?;
        if !self.shows_in(log.text()) {
            return Err(about_log("this example holds none of the `detect` strings; add one that it holds".into()));
        }
        let reader = Reader::of_grammar(self.clone());
        let reading = reader.read(&log);
        let mut read = reading.tests.iter().map(|test| format!("{} {}", test.status, test.id));
        for wanted in example.tests.get_ref() {
            let message = match read.next() {
                Some(test) if test == *wanted.get_ref() => continue,
                Some(test) => format!("the grammar reads `{test}` here; correct the patterns or the example"),
                None => "the grammar does not find this test; check `start` and the `[[result]]` patterns".into(),
            };
            return Err(Mistake::new(wanted.span(), message));
        }
        if let Some(test) = read.next() {
            let message = format!("the grammar also reads `{test}`; list it, or narrow the patterns");
            return Err(Mistake::new(example.tests.span(), message));
        }
        if reading.tally == Tally::Disagrees {
            return Err(about_log("this example's tests do not add up to its count; check `[[count]]`".into()));
        }
        Ok(())
    }
}

impl Runner for Grammar {
    fn name(&self) -> &str {
        self.name()
    }

    fn flag(&self) -> Option<&str> {
        self.file.flag.as_deref()
    }

    fn signs(&self) -> Vec<&str> {
        self.file.detect.get_ref().iter().map(String::as_str).collect()
    }

    fn placement(&self) -> Placement {
        if self.file.start.is_some() { Placement::Announced } else { Placement::Unannounced }
    }

    fn opens(&self, line: &str) -> bool {
        self.rules.opens(line)
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        vec![machine::read(&self.rules, input)]
    }
}

/// A built-in grammar, whose patterns are compiled only once a log shows a sign of it.
///
/// A test loads each through [`Grammar::from_toml`], so their mistakes need no path to the user.
pub(crate) struct Shipped {
    file: GrammarFile,
    rules: OnceLock<Option<Rules>>,
}

impl Shipped {
    pub(crate) fn new(source: &str) -> Option<Self> {
        Some(Self { file: GrammarFile::parse(source).ok()?, rules: OnceLock::new() })
    }

    fn rules(&self) -> Option<&Rules> {
        self.rules.get_or_init(|| Rules::compile(&self.file).ok()).as_ref()
    }
}

impl Runner for Shipped {
    fn name(&self) -> &str {
        self.file.name.get_ref()
    }

    fn flag(&self) -> Option<&str> {
        self.file.flag.as_deref()
    }

    fn signs(&self) -> Vec<&str> {
        self.file.detect.get_ref().iter().map(String::as_str).collect()
    }

    fn placement(&self) -> Placement {
        if self.file.start.is_some() { Placement::Announced } else { Placement::Unannounced }
    }

    fn opens(&self, line: &str) -> bool {
        self.rules().is_some_and(|rules| rules.opens(line))
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        self.rules().map(|rules| machine::read(rules, input)).into_iter().collect()
    }
}
