//! Line grammars: a runner described in a TOML file. `grammars/README.md` is their manual.

pub(crate) mod error;
pub(crate) mod file;
mod machine;
mod rules;

use std::sync::{Arc, OnceLock};

use self::error::Mistake;
use self::file::GrammarFile;
use self::rules::Rules;
use crate::framework::Framework;
use crate::lines::holds_any;
use crate::run::Run;
use crate::runner::{Input, Placement, Runner};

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
    pub(crate) file: Arc<GrammarFile>,
    /// The patterns of a built-in grammar are compiled only once a log shows a sign of it.
    rules: Arc<OnceLock<Option<Rules>>>,
    /// What it declares about itself, apart from its name and its flag.
    like: Framework<'static>,
}

impl Grammar {
    /// Compiles a grammar, without running its examples.
    pub(crate) fn compile(source: &str) -> Result<Self, Mistake> {
        let file = GrammarFile::parse(source)?;
        let rules = OnceLock::from(Some(Rules::compile(&file)?));
        Ok(Self { file: Arc::new(file), rules: Arc::new(rules), like: Framework::named("") })
    }

    /// A built-in grammar. A test loads each through [`Self::from_toml`], so their mistakes need no path to the user.
    pub(crate) fn shipped(source: &str) -> Option<Self> {
        let file = GrammarFile::parse(source).ok()?;
        Some(Self { file: Arc::new(file), rules: Arc::default(), like: Framework::named("") })
    }

    /// Gives it the properties of this framework, which its file cannot state.
    pub(crate) fn like(self, like: Framework<'static>) -> Self {
        Self { like, ..self }
    }

    /// The name that readings give as their framework.
    pub fn name(&self) -> &str {
        self.file.name.get_ref()
    }

    /// Whether the text holds any of its `detect` strings.
    pub(crate) fn shows_in(&self, text: &str) -> bool {
        holds_any(text, &self.signs())
    }

    fn rules(&self) -> Option<&Rules> {
        self.rules.get_or_init(|| Rules::compile(&self.file).ok()).as_ref()
    }
}

impl Runner for Grammar {
    fn framework(&self) -> Framework<'_> {
        Framework { name: self.name(), flag: self.file.flag.as_deref(), ..self.like }
    }

    fn placement(&self) -> Placement {
        if self.file.start.is_some() { Placement::Announced } else { Placement::Unannounced }
    }

    fn signs(&self) -> Vec<&str> {
        self.file.detect.get_ref().iter().map(String::as_str).collect()
    }

    fn opens(&self, line: &str) -> bool {
        self.rules().is_some_and(|rules| rules.opens(line))
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        self.rules().map(|rules| machine::read(rules, input)).into_iter().collect()
    }
}
