//! The one model behind every runner.
//!
//! ```text
//! test section ──search──> runs ──repeats──> whole runs ──gather──> Reading
//! ```
//!
//! A [`Runner`] knows one runner's way of reporting and nothing else. It has a nom parser for each
//! kind of line, and a state machine that folds those lines into a [`Run`]: one invocation, with
//! one closing count. To add a runner, write a TOML grammar or a module with a [`BuiltIn`], and name it in
//! [`crate::registry`].
//!
//! | The log shows | The runner calls or sets |
//! | --- | --- |
//! | Nothing yet | [`Input::new_run`] |
//! | A line of the runner's own | [`Run::claim`]: no other runner sees the lines between two claims |
//! | A result, under a name that two tests may share | [`Run::record`]; a second `adds` becomes `adds (#2)` |
//! | A result, under an id that is one test's alone | [`Run::report`]; a failure outranks any later result |
//! | Another try of a test that failed | [`Run::retry`] |
//! | A file or package that did not load | [`Run::did_not_load`] |
//! | The closing count | [`Run::count`] and [`Run::close`]; [`Run::shown`] too, if it counts other things than rows |
//! | Something that can be read two ways | [`Run::doubt`], rather than a guess. Grading trusts no pass that a doubt names |
//! | A line that was read in a way that may surprise | [`Run::note`], for `parse --trace` |
//!
//! The rest is done once, for all runners:
//!
//! - [`search`](crate::search) gives them only the test section, without any diff or commit message.
//! - [`monorepo`](crate::search::monorepo) gives them each package's lines apart, without their prefix.
//! - `gather/repeats.rs` tells a whole run repeated from a second try of the tests that failed.
//! - `gather/script.rs` compares second tries and endings with the commands and the exit code.
//! - `run/tally.rs` compares the rows with the closing count.
//! - `gather/flag.rs` advises [`Framework::flag`], unless the log shows it.
//! - [`gather`](crate::gather) makes ids unique and builds the reading.
//!
//! # Structured formats
//!
//! An event stream, with one JSON object to a line, is read like any other lines. For a document,
//! [`Runner::opens`] recognises its first line, [`Input::text_from`] gives the text from there on to a
//! streaming parser, and [`Input::line_at`] turns that parser's offsets into lines to record and
//! claim. If a console may tell of the same tests, the placement is [`Placement::Report`].

use bumpalo::Bump;

use crate::framework::Framework;
use crate::lines::{Line, Lines};
use crate::run::Run;

/// One runner's way of reporting.
pub(crate) trait Runner: Sync {
    /// What it declares about itself. [`Run::framework`] may give one of its [`Self::variants`] instead.
    fn framework(&self) -> Framework<'_>;

    /// The other frameworks that report in this way, whose names `--framework` accepts too.
    fn variants(&self) -> &[Framework<'_>] {
        &[]
    }

    /// How its runs are found.
    fn placement(&self) -> Placement;

    /// Literals such as `PHPUnit `. Text that holds none is not searched for the runner, except in the first turn.
    fn signs(&self) -> Vec<&str>;

    /// Whether a run begins on this line or, for [`Placement::Section`], whether only this runner prints it.
    fn opens(&self, line: &str) -> bool;

    /// Reads the run at the start of the input, or several if they cannot be read one at a time.
    ///
    /// To keep reading linear, it claims every line that it reads past and that could open a run.
    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>>;

    /// Whether this is the name of its framework, or of a variant.
    fn goes_by(&self, name: &str) -> bool {
        name == self.framework().name || self.variants().iter().any(|variant| variant.name == name)
    }
}

/// A [`Runner`] that is written in Rust. Each field is what the method of that name gives.
pub(crate) struct BuiltIn {
    pub(crate) framework: Framework<'static>,
    pub(crate) variants: &'static [Framework<'static>],
    pub(crate) placement: Placement,
    pub(crate) signs: &'static [&'static str],
    pub(crate) opens: fn(&str) -> bool,
    pub(crate) read: for<'a> fn(Input<'a, '_>) -> Vec<Run<'a>>,
}

impl BuiltIn {
    /// The values of the fields that a runner leaves out.
    pub(crate) const DEFAULT: Self = Self {
        framework: Framework::named(""),
        variants: &[],
        placement: Placement::Announced,
        signs: &[],
        opens: |_| true,
        read: |_| Vec::new(),
    };
}

impl Runner for BuiltIn {
    fn framework(&self) -> Framework<'_> {
        self.framework
    }

    fn variants(&self) -> &[Framework<'_>] {
        self.variants
    }

    fn placement(&self) -> Placement {
        self.placement
    }

    fn signs(&self) -> Vec<&str> {
        self.signs.to_vec()
    }

    fn opens(&self, line: &str) -> bool {
        (self.opens)(line)
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        (self.read)(input)
    }
}

/// How a runner's runs are found among other text. Runners take their turns in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// What a line means depends on later ones, so it reads all of [`Input::section`] at once.
    Section,
    /// A run begins with a line that [`Runner::opens`] knows.
    Announced,
    /// The same, for a file of results that a script may print after the console's account of those tests.
    Report,
    /// No line begins a run, so it reads what other runners leave.
    Unannounced,
}

/// What a runner is given to read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a, 'l> {
    /// The test section, or one package's part of it.
    pub(crate) section: Lines<'a>,
    /// The unclaimed lines between the last run and this one, without the blank ones.
    pub(crate) before: &'l [Line<'a>],
    /// The same from the start of this run on. Neither is filled for [`Placement::Section`], which jumps over most lines.
    pub(crate) lines: &'l [Line<'a>],
    /// Room for ids.
    pub(crate) arena: &'a Bump,
    /// Whether notes are wanted.
    pub(crate) is_traced: bool,
}

impl<'a> Input<'a, '_> {
    /// An empty run, which keeps notes if they are wanted.
    pub(crate) fn new_run(&self) -> Run<'a> {
        Run::new(self.is_traced)
    }

    /// The text from the start of `line` to the end of the section.
    pub(crate) fn text_from(&self, line: &Line<'a>) -> &'a str {
        let text = self.section.rest();
        text.get(line.text.as_ptr().addr().saturating_sub(text.as_ptr().addr())..).unwrap_or_default()
    }

    /// The text from the start of `first`, which is part of some line, to the end of the line `last`.
    pub(crate) fn text_between(&self, first: &'a str, last: &Line<'a>) -> &'a str {
        let length = (last.text.as_ptr().addr() + last.text.len()).saturating_sub(first.as_ptr().addr());
        self.text_from(&Line { text: first, ..*last }).get(..length).unwrap_or(first)
    }

    /// The line that holds byte `offset` of the text from the first of [`Self::lines`].
    pub(crate) fn line_at(&self, offset: usize) -> Option<Line<'a>> {
        let address = self.lines.first()?.text.as_ptr().addr().saturating_add(offset);
        self.lines[..self.lines.partition_point(|line| line.text.as_ptr().addr() <= address)].last().copied()
    }
}
