//! Damage of the kinds that the official parsers are sensitive to.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Pieces of the lines that the official grader looks for, and characters that Python treats specially.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "PASSED ", "FAILED ", " PASSED ", " FAILED", "SKIPPED ",
    "FAILED - ", "ERROR:", "ERROR: a", "FAIL:", "FAIL: a", " - ", "-", "[", "]", "[3]", "[٣]", "[/a/b]", "[//a/b]", "[/a/*]",
    "t.py::a", "t.py::a[1", "t.py::a[1 2]", "MouseButton.LEFT", "[MouseButton.RIGHT]", "\x1b[32m", "\x1b[0;1m", "[1m", "[９m", "m",
    "a (b.C)", " ... ", "...", " ... ok", " ... OK", " ...  OK", " ... FAIL", " ... ERROR", " ... skipped", "ok", "\nok\n", "/\nok\n",
    "--version is equivalent to version", "Applying sites.0002_alter_domain_unique...test_no_migrations",
    " ... Testing against Django installed in ", "... Testing against Django installed in x silenced).\nok", " silenced).\nok\n",
    " ... Internal Server Error: /", "\n...\tInternal Server Error: /a/\nok\n", " ... System check identified no issues (0 silenced)",
    "test_a", " ok", " E", " F", "___ ", ".py:", " a.py:b ",
    " ", " ", "  ", "\t", "\n", "\n", "\r", "\r\n", "\x0b", "\x0c", "\x1c", "\x1f", "\x7f", "\0", "\u{85}", "\u{a0}", "\u{2028}",
    "\u{3000}", "\u{200b}", "\u{feff}", "é",
];

/// Text that decides whether a log is read at all.
#[rustfmt::skip]
const MARKERS: &[&str] = &[
    ">>>>> Start Test Output", ">>>>> End Test Output", ">>>>> End Test Output", ">>>>>> Applied Patch (pred)\n",
    ">>>>> Applied Patch", ">>>>> Patch Apply Failed", ">>>>> Reset Failed", ">>>>> Tests Errored", ">>>>> Tests Timed Out",
    ">>>>> Test Exit Code: 1", ">>>>> Test Exit Code:\n-0", ">>>>> Test Exit Code: $?", ">>>>> Test Exit Code: ٠",
    "Executed 3 of 4", "Executed 0 of 0", "TOTAL: 2 SUCCESS", "10 passing", " 0 passing", "Tests:\n 1", "Tests: 0",
    "Test Suites: 1 failed, 2 total", "Test Suites: 0 total", "# tests 4", "1 spec, 0 failures", "0 specs, 0 failures", "': ok",
];

/// What the parsers of other languages are sensitive to, besides the pieces of their own samples.
#[rustfmt::skip]
const PUNCTUATION: &[&str] = &[
    " ", "  ", "    ", "\t", "\n", "\n", "\n\n", "\r", "\x0c", "\x1c", "\u{85}", "\u{a0}", "\u{2028}", "é", "\u{301}", "²", "٣", "1", "_",
    "(", ")", " (", " ()", " (1ms)", "(٣ms)", " (1 s)", " 5", "m", "s", "[", "]", "{", "}", "<", ">", "<a>", "</a>", "&", "\"", ":", ": ", ".", ". ",
    "=", " - ", " > ", " in ", "F", "E", "\x1b[0m", "\x1b", "\x1bM", "  1) ", "Error",
];

pub(crate) struct Random {
    source: TestRng,
    fragments: Vec<String>,
}

impl Random {
    pub(crate) fn new() -> Self {
        let fragments = FRAGMENTS.iter().map(|&fragment| fragment.to_owned()).collect();
        Self { source: TestRng::deterministic_rng(RngAlgorithm::XorShift), fragments }
    }

    /// Takes the fragments from `sample` from now on: its lines, its words, and their starts and ends.
    pub(crate) fn take_fragments_from(&mut self, sample: &str) {
        self.fragments = PUNCTUATION.iter().map(|&fragment| fragment.to_owned()).collect();
        for line in sample.lines() {
            let halves = line.match_indices(' ').flat_map(|(at, _)| [&line[..=at], &line[at..]]);
            self.fragments.extend(halves.chain(line.split(' ')).chain([line]).map(str::to_owned));
        }
        let punctuation = PUNCTUATION.iter().cycle().take(self.fragments.len());
        self.fragments.extend(punctuation.map(|&fragment| fragment.to_owned()));
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.source.next_u32() as usize % bound
    }

    pub(crate) fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    fn fragments(&mut self, most: usize) -> String {
        let places: Vec<_> = (0..=self.below(most)).map(|_| self.below(self.fragments.len())).collect();
        places.into_iter().map(|place| self.fragments[place].as_str()).collect()
    }

    /// A log made of fragments alone.
    pub(crate) fn noise(&mut self) -> String {
        let line = |random: &mut Self| {
            if random.below(8) == 0 { (*random.pick(MARKERS)).to_owned() } else { random.fragments(5) }
        };
        (0..=self.below(12)).map(|_| line(self)).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn mutate(&mut self, log: &str) -> Vec<u8> {
        let mut lines: Vec<String> = log.split('\n').map(str::to_owned).collect();
        // A report in JSON or XML survives only a little damage.
        let most = *self.pick(&[2, 3, 12, 12]);
        for _ in 0..self.below(most) {
            let (at, other) = (self.below(lines.len()), self.below(lines.len()));
            let column = lines[at].floor_char_boundary(self.below(lines[at].len() + 1));
            match self.below(12) {
                0 => lines[at].clear(),
                1 => lines.swap(at, other),
                2 => lines[at].truncate(column),
                3 => lines[at].insert_str(0, &self.fragments(2)),
                4 => lines[at].push_str(&self.fragments(2)),
                5 => lines[at] = format!("{}{}", lines[at], lines[other]),
                6 => {
                    lines[at] =
                        lines[other].replace("PASSED", self.pick::<&str>(&["FAILED", "SKIPPED", "XFAIL", "ERROR:"]))
                }
                7 if self.below(3) == 0 => lines.insert(at, (*self.pick(MARKERS)).to_owned()),
                8 => lines.insert(at, self.fragments(6)),
                _ => lines[at].insert_str(column, &self.fragments(1)),
            }
        }
        if self.below(5) == 0 {
            lines.retain(|line| !line.contains(" Test Output"));
        }
        let mut bytes = lines.join(self.pick::<&str>(&["\n", "\n", "\n", "\n", "\r\n", "\r"])).into_bytes();
        match self.below(40) {
            0 => bytes.truncate(self.below(bytes.len() + 1)),
            1 => bytes.push(0xff),
            _ => {}
        }
        bytes
    }
}
