//! Loads a user's grammar, and checks that it reads its own examples.

use crate::grammar::Grammar;
use crate::grammar::error::{GrammarError, Mistake};
use crate::grammar::file::Example;
use crate::{Log, Reader, Tally};

impl Grammar {
    /// Compiles a grammar, and runs its examples.
    pub fn from_toml(source: &str) -> Result<Self, GrammarError> {
        let checked = Self::compile(source).and_then(|grammar| {
            grammar.file.example.iter().try_for_each(|example| grammar.try_example(example))?;
            Ok(grammar)
        });
        checked.map_err(|mistake| mistake.locate(source))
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
