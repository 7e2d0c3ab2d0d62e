//! What a runner declares about itself, so that later steps need not know it by name.

/// The properties of a test framework. Its console and its report files share them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Framework<'a> {
    /// The value of the `framework` column.
    pub(crate) name: &'a str,
    /// What makes it name its passing tests.
    pub(crate) flag: Option<&'a str>,
    /// The programs that start it, such as `py.test`, where a test command is a reason to expect it.
    pub(crate) programs: &'static [&'static str],
    /// What it prints before its random seed, and the option that takes that seed.
    pub(crate) seed: Option<(&'static str, &'static str)>,
    /// Whether it lists its tests in the order in which they ran.
    pub(crate) lists_in_order: bool,
    /// Whether one command prints a report for each package or test binary.
    pub(crate) reports_each_package: bool,
    /// How its tests are named.
    pub naming: Naming,
    /// Whether a time may follow a title, as in `✓ waits (5 ms)`, so that lists lose any end that looks like one.
    pub times_follow_titles: bool,
    /// When it is sure to close its report.
    pub closes: Closes,
    /// Its short option for stopping at the first failure, such as `-f`.
    pub fail_fast: Option<&'static str>,
    /// What shows that its tests have begun, before any has a result.
    pub start: Start,
}

impl<'a> Framework<'a> {
    /// A framework of which only the name is known.
    pub(crate) const fn named(name: &'a str) -> Self {
        Self {
            name,
            flag: None,
            programs: &[],
            seed: None,
            lists_in_order: true,
            reports_each_package: false,
            naming: Naming::Titles,
            times_follow_titles: false,
            closes: Closes::Maybe,
            fail_fast: None,
            start: Start::Text(") ... "),
        }
    }

    /// Whether this word of a command is one of its programs, in any folder.
    pub(crate) fn is_program(&self, word: &str) -> bool {
        let mut folders = self.programs.iter().filter_map(|program| word.strip_suffix(program));
        folders.any(|folder| folder.is_empty() || folder.ends_with('/'))
    }
}

/// The form of a framework's ids, and of the names that benchmarks list for them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// `tests/test_cart.py::test_adds[2]`, as in pytest.
    NodeIds,
    /// `shop.tests.CartTests.test_adds`, as in `unittest`.
    DottedPaths,
    /// `shop/test_cart.py::test_adds`, which is listed as `test_adds`, as in sympy.
    Functions,
    /// `cart.test.js > cart > adds`, or any other suites and a title.
    Titles,
    /// Titles that may be listed with the colon that ends a failure's heading, as in Mocha: `cart adds:`.
    Headings,
    /// Titles that are listed without any number at their end, as in Vitest.
    TitlesWithoutLastNumber,
    /// Titles that may be listed under a neighbour's suite, as in Karma.
    TitlesInAnySuite,
    /// Titles that may be listed in lower case, as in CTest.
    TitlesInAnyCase,
    /// Titles that may be listed with their number, as in TAP: `2 - adds`.
    NumberedTitles,
    /// `Cart > Adds`, which may be listed as `None > Adds`, as in PHPUnit.
    Testdox,
    /// `CartTest#test_: a cart should add.`, which is listed without its full stop, as in Minitest.
    Sentences,
    /// `shop/cart > TestAdds/twice`, as in Go.
    Subtests,
    /// `adds > twice`, a test case and its subcases, as in C++'s doctest.
    Subcases,
    /// `cart::tests::adds`, which may be listed with ` - should panic`, as in cargo.
    ModulePaths,
    /// `shop.CartTest#adds`, as in Surefire.
    JavaMethods,
    /// `shop.CartTest > adds`, in lists that name build tasks too, as in Gradle.
    ClassesAndTasks,
    /// The class and the name of a JUnit report, which the runner of any language may have written.
    ClassAndName,
}

impl Naming {
    /// Whether the ids are those of one of Python's runners, which count one outcome for each id.
    pub fn is_python(self) -> bool {
        matches!(self, Self::NodeIds | Self::DottedPaths | Self::Functions)
    }
}

/// Whether a framework that exits with 0 has closed its report. If it should have, the code under test ended it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Closes {
    /// It need not have.
    Maybe,
    /// It has, but scripts often filter its output. Only a log in which its own program is the one command is proof.
    WhenRunAlone,
    /// It has, if it printed this heading.
    After(&'static str),
    /// It has.
    Always,
}

/// What shows that a framework has got past its set-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// A line such as `collected 4 items`.
    Collected,
    /// This text, which it prints with the name of a test.
    Text(&'static str),
}
