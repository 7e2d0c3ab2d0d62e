//! How a user names runs: `RUN`, `RUN/MODEL`, or a glob of either.

/// A choice of runs, such as `gold`, `nightly/model-a`, `seed-*` or `*/model-a`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunPattern {
    text: String,
    /// None where the text can only be a name.
    glob: Option<glob::Pattern>,
}

impl RunPattern {
    /// Reads a name or a glob. A text that is no valid glob, such as `lr[`, is a name.
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), glob: glob::Pattern::new(text).ok() }
    }

    /// The same choice, but only a name if one of `runs` has it: `seed[1]` then leaves `seed1` alone.
    #[must_use]
    pub fn among<'a>(mut self, runs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Self {
        if runs.into_iter().any(|(run, model)| self.is_name_of(run, model)) {
            self.glob = None;
        }
        self
    }

    /// Whether it chooses this run and model. A glob looks at the model only if it holds a `/`.
    pub fn matches(&self, run: &str, model: Option<&str>) -> bool {
        self.is_name_of(run, model)
            || self.glob.as_ref().is_some_and(|glob| {
                glob.matches(run)
                    || self.text.contains('/') && model.is_some_and(|model| glob.matches(&format!("{run}/{model}")))
            })
    }

    fn is_name_of(&self, run: &str, model: Option<&str>) -> bool {
        self.text
            .strip_prefix(run)
            .is_some_and(|rest| rest.is_empty() || model.is_some() && rest.strip_prefix('/') == model)
    }
}

#[cfg(test)]
mod tests {
    use super::RunPattern;

    const RUNS: [(&str, Option<&str>); 5] =
        [("seed1", Some("a")), ("seed1", Some("b")), ("seed2", Some("a")), ("seed[1]", None), ("lr[", None)];

    fn chosen(pattern: &RunPattern) -> Vec<usize> {
        (0..RUNS.len()).filter(|&at| pattern.matches(RUNS[at].0, RUNS[at].1)).collect()
    }

    #[test]
    fn names_and_globs_choose_runs_and_their_models() {
        for (text, expected) in [
            ("seed1", &[0, 1][..]),
            ("seed1/b", &[1]),
            ("seed", &[]),
            ("seed?", &[0, 1, 2]),
            ("*/a", &[0, 2]),
            ("*a", &[]),
            ("lr[", &[4]),
            ("lr[x", &[]),
        ] {
            assert_eq!(chosen(&RunPattern::new(text)), expected, "{text}");
        }
    }

    #[test]
    fn a_name_that_looks_like_a_glob_chooses_only_itself_where_it_exists() {
        assert_eq!(chosen(&RunPattern::new("seed[1]")), [0, 1, 3]);
        assert_eq!(chosen(&RunPattern::new("seed[1]").among(RUNS)), [3]);
        assert_eq!(chosen(&RunPattern::new("seed[2]").among(RUNS)), [2]);
    }
}
