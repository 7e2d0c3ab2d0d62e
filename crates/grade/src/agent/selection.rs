//! Whether a test that the agent ran, or chose to run, may be a graded one.
//!
//! The agent works from any folder and with any runner, so ids are compared by their last words.

/// Options of the runners that take no value, besides clusters of short ones such as `-xvs`.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "--disable-warnings", "--exitfirst", "--failfast", "--keepdb", "--no-colors", "--no-header", "--noinput", "--quiet",
    "--verbose", "-C", "-rA",
];

/// A test's id in words: `tests`, `test_cart`, `Cart` and `test_total` for `tests/test_cart.py::Cart::test_total[a]`.
#[derive(Debug, PartialEq)]
pub(super) struct TestName<'a> {
    pub(super) words: Vec<&'a str>,
    /// With their brackets.
    pub(super) parameters: &'a str,
}

impl<'a> TestName<'a> {
    pub(super) fn of(id: &'a str) -> Self {
        let (path, parameters) = id.split_at(id.find('[').unwrap_or(id.len()));
        let words = path.split(" > ").flat_map(|part| part.split(['/', '\\', '.', ':']));
        Self { words: words.filter(|word| !word.is_empty() && *word != "py").collect(), parameters }
    }

    pub(super) fn last(&self) -> &'a str {
        self.words.last().copied().unwrap_or_default()
    }

    /// Whether both are one test, seen from two folders or by two runners. A bare name could be any file's.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let ends_alike = self.words.ends_with(&other.words) || other.words.ends_with(&self.words);
        let has_file = self.words.len().min(other.words.len()) > 1 || self.words.len() == other.words.len();
        self.parameters == other.parameters && ends_alike && has_file
    }

    /// Whether a path or a label may choose it. sympy's runner takes any part of a path.
    pub(super) fn may_be_in(&self, target: &str) -> bool {
        let is_pattern = target.contains(['*', '?', '$', '{']);
        let may_be_root = target.starts_with(['/', '~']) && !target.contains('.');
        let last = TestName::of(target).last();
        // Django's ids start below its folder `tests`.
        is_pattern
            || may_be_root
            || ["test", "tests"].contains(&last) && !target.contains(".test")
            || self.words.iter().any(|word| word.contains(last))
    }
}

/// Whether a runner with these `arguments` may have run `test`. It is false only where they show that it did not.
pub(super) fn may_choose(arguments: &[String], test: &TestName<'_>) -> bool {
    let mut has_target = false;
    let mut may_be_chosen = false;
    let mut option = None::<&str>;
    for word in arguments {
        match option.take() {
            Some("-k") if !may_match(word, test) => return false,
            Some("-k" | "--deselect" | "--ignore") => {}
            _ if word.starts_with('-') => option = Some(word.as_str()).filter(|word| takes_value(word)),
            before => {
                // After an option that is not known, a word may be its value or a target.
                has_target |= word != "discover" && (before.is_none() || word.ends_with(".py") || word.contains("::"));
                may_be_chosen |= word.parse::<u32>().is_err() && test.may_be_in(word);
            }
        }
    }
    may_be_chosen || !has_target
}

fn takes_value(option: &str) -> bool {
    let is_cluster = !option.starts_with("--") && option[1..].chars().all(|letter| "qsvx".contains(letter));
    !(is_cluster || option.contains('=') || SWITCHES.contains(&option))
}

/// Whether the expression of `-k` may match: `total or tax`.
fn may_match(expression: &str, test: &TestName<'_>) -> bool {
    let id = [&test.words.join("."), test.parameters].concat().to_lowercase();
    let mut words = expression.split([' ', '(', ')']).filter(|word| !["", "and", "or"].contains(word)).peekable();
    let is_plain = |word: &str| word != "not" && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    words.peek().is_none() || words.any(|word| !is_plain(word) || id.contains(&word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_the_same_from_another_folder_and_under_another_runner() {
        let graded = TestName::of("shop.test_cart.Cart.test_total");
        assert!(graded.is_same_as(&TestName::of("tests/shop/test_cart.py::Cart::test_total")));
        assert!(graded.is_same_as(&TestName::of("test_cart.py::Cart::test_total")));
        assert!(!graded.is_same_as(&TestName::of("__main__.Cart.test_total")));
        assert!(!graded.is_same_as(&TestName::of("test_total")));
        assert!(!graded.is_same_as(&TestName::of("test_cart.py::Cart::test_total[a]")));
    }

    #[test]
    fn only_arguments_that_rule_a_test_out_do_so() {
        let may = |line: &str| {
            let arguments: Vec<_> = line.split(' ').map(|word| word.replace('+', " ")).collect();
            may_choose(&arguments, &TestName::of("shop/tests/test_cart.py::Cart::test_total[vat]"))
        };
        for line in [
            "-q",
            "shop",
            ".",
            "/testbed",
            "-p no:cacheprovider --parallel 1",
            "--unknown shop other.py",
            "--ignore other.py",
            "test_*.py",
            "test_cart.py -k VAT+or+tax",
            "-k not+tax",
        ] {
            assert!(may(line), "{line}");
        }
        for line in ["-xvs shop/tests/test_till.py", "--parallel 1 till", "test_cart.py::Cart::test_tax", "shop -k tax"]
        {
            assert!(!may(line), "{line}");
        }
    }
}
