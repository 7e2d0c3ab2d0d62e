//! The versions that a log shows before its tests run: the language, the runner, its plugins, and what installers list.

use std::borrow::Cow;
use std::collections::BTreeMap;

use nom::bytes::complete::{tag, take_while1};
use nom::combinator::{all_consuming, verify};
use nom::sequence::separated_pair;
use nom::{IResult, Parser};

use crate::{Log, Reading};

/// A version that a log shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package<'a> {
    /// In lower case, and with `-` for `_`. pytest names its plugins without `pytest-`.
    pub name: Cow<'a, str>,
    /// As it is printed.
    pub version: &'a str,
    /// The last line that shows it, from 1.
    pub line: u32,
    /// Whether an installer listed it, and not the runner.
    pub is_installed: bool,
}

/// A list whose rows mean nothing without their heading.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Listing {
    /// `pip list`, `conda list` and `uv pip list`: `numpy    1.25.2`.
    Columns,
    /// `pip freeze`: `numpy==1.25.2`.
    Pins,
    /// What uv or mamba changed: ` + numpy==1.25.2`. The indent tells a row from the shell's trace, `+ sleep 5`.
    Changed,
    /// What pnpm or npm added: `+ jest 29.7.0`, `+ jest@29.7.0`.
    Added,
}

/// Each package once, by name. Where one is installed twice, the later version counts.
pub fn packages<'a>(log: &'a Log<'_>, reading: &Reading<'a>) -> Vec<Package<'a>> {
    let mut found = BTreeMap::new();
    let (first_test, mut listing) = (reading.tests.first().map_or(u32::MAX, |test| test.first_line), None);
    let mut in_header = false;
    // What tests print about versions, as pytest's own do, is not about this environment.
    let stretch = log.stretch(reading);
    for line in stretch.cursor().take_while(|line| line.number < first_test) {
        let mut add = |(name, version): (&'a str, &'a str), is_installed| {
            let name = normal(name);
            found.insert(name.clone(), Package { name, version, line: line.number, is_installed });
        };
        let text = line.text;
        if let Some(row) = listing.and_then(|listing| row(listing, text)) {
            row.into_iter().for_each(|package| add(package, true));
            continue;
        }
        listing = heading(text);
        if let Some(list) = text.strip_prefix("Successfully installed ") {
            list.split(' ').filter_map(dashed).for_each(|package| add(package, true));
        } else if let Some(package) = satisfied(text).or_else(|| in_tree(text)).or_else(|| from_channel(text)) {
            add(package, true);
        } else if let Some((_, list)) = text.strip_prefix("platform ").and_then(|rest| rest.split_once(" -- ")) {
            let list = list.split(" -- ").next().unwrap_or(list).split(", ");
            list.filter_map(|item| dashed(item).or_else(|| item.split_once(' '))).for_each(|it| add(it, false));
            in_header = true;
        } else if let Some(list) = ["plugins: ", "libraries: "].iter().find_map(|label| text.strip_prefix(label)) {
            list.split(", ").filter_map(dashed).for_each(|package| add(package, false));
        } else if let Some(version) = text.strip_prefix("go version go").and_then(|rest| rest.split(' ').next()) {
            add(("go", version), false);
        } else if in_header && (text.starts_with("collect") || text.starts_with("======")) {
            break;
        }
    }
    let runner = reading.framework.zip(reading.runner_version);
    for (name, version) in reading.python_version.map(|version| ("python", version)).into_iter().chain(runner) {
        let line = || stretch.line_at(memchr::memmem::find(stretch.as_bytes(), version.as_bytes()).unwrap_or(0));
        found.entry(name.into()).or_insert_with(|| Package {
            name: name.into(),
            version,
            line: line(),
            is_installed: false,
        });
    }
    found.into_values().collect()
}

fn normal(name: &str) -> Cow<'_, str> {
    match name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == b'_') {
        true => name.to_ascii_lowercase().replace('_', "-").into(),
        false => name.into(),
    }
}

fn name(text: &str) -> IResult<&str, &str> {
    take_while1(|c: char| c.is_ascii_alphanumeric() || "-_./".contains(c)).parse(text)
}

fn version(text: &str) -> IResult<&str, &str> {
    let word = take_while1(|c: char| c.is_ascii_alphanumeric() || ".+-_!/".contains(c));
    verify(word, |version: &str| version.starts_with(|c: char| c.is_ascii_digit())).parse(text)
}

fn pair<'a>(package: &'a str, number: &'a str) -> Option<(&'a str, &'a str)> {
    let is_name = all_consuming(name).parse(package.trim_start_matches('@')).is_ok();
    (is_name && all_consuming(version).parse(number).is_ok()).then_some((package, number))
}

/// `json-ctrf-0.6.1`.
fn dashed(text: &str) -> Option<(&str, &str)> {
    text.rsplit_once('-').and_then(|(package, number)| pair(package, number))
}

/// `Requirement already satisfied: sqlparse>=0.2.2 in /opt/lib/python3.8/site-packages (from Django==4.0) (0.5.1)`.
fn satisfied(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("Requirement already satisfied: ")?;
    pair(name(rest).ok()?.1, rest.strip_suffix(')')?.rsplit_once('(')?.1)
}

/// `npm ls` and Yarn: `├── @babel/core@7.24.0`. A package's own dependencies, which are indented, may be in two versions.
fn in_tree(text: &str) -> Option<(&str, &str)> {
    let item = ["├", "└", "+-- ", "`-- "].iter().find_map(|branch| text.strip_prefix(branch))?;
    let (package, number) = item.trim_start_matches(['─', '┬', ' ']).split(' ').next()?.rsplit_once('@')?;
    pair(package, number)
}

/// conda's plan: `  numpy     conda-forge/linux-64::numpy-1.25.2-py39h6183b62_0`.
fn from_channel(text: &str) -> Option<(&str, &str)> {
    let (package, source) = text.strip_prefix("  ").filter(|rest| !rest.starts_with(' '))?.split_once(' ')?;
    let build = source.rsplit_once("::")?.1.strip_prefix(package)?.strip_prefix('-')?;
    pair(package, build.split('-').next()?)
}

fn heading(text: &str) -> Option<Listing> {
    let titles =
        |text: &str, first| text.strip_prefix(first).is_some_and(|rest: &str| rest.trim_start().starts_with("Version"));
    match text.as_bytes().first()? {
        b'P' | b'#' if titles(text, "Package ") || titles(text, "# Name ") => Some(Listing::Columns),
        b'+' if text.ends_with("pip freeze") => Some(Listing::Pins),
        b'I' if text.starts_with("Installed ") && text.contains(" package") => Some(Listing::Changed),
        b'd' if matches!(text, "dependencies:" | "devDependencies:") => Some(Listing::Added),
        b' ' if text == "  Install:" => Some(Listing::Changed),
        _ => None,
    }
}

/// The package in a row of a list, none for a row that names none, and nothing once the list has ended.
fn row(listing: Listing, text: &str) -> Option<Option<(&str, &str)>> {
    let columns = |text| {
        let mut words = str::split_ascii_whitespace(text);
        pair(words.next()?, words.next()?)
    };
    let pinned = |text| -> IResult<&str, _> { separated_pair(name, tag("=="), version).parse(text) };
    match listing {
        Listing::Columns if text.starts_with("---") => Some(None),
        Listing::Columns => columns(text).map(Some),
        Listing::Pins if text.starts_with(['-', '#']) || text.contains(" @ ") => Some(None),
        Listing::Pins => pinned(text).ok().map(|(_, package)| Some(package)),
        Listing::Changed if text.starts_with('+') => None,
        Listing::Changed | Listing::Added => match text.trim_start().split_once(' ') {
            Some(("+" | "~", item)) => {
                let at_sign = || item.rsplit_once('@').and_then(|(package, number)| pair(package, number));
                pinned(item).ok().map(|(_, package)| package).or_else(|| columns(item)).or_else(at_sign).map(Some)
            }
            Some(("-", _)) => Some(None),
            _ => (text.is_empty() || text.starts_with('─')).then_some(None),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reader;

    fn shown(text: &str) -> String {
        let (log, reader) = (Log::decode(text.as_bytes()).unwrap(), Reader::new());
        let found = packages(&log, &reader.read(&log));
        found.iter().map(|it| format!("{} {} @{}", it.name, it.version, it.line)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn each_installers_list_is_read() {
        for (text, expected) in [
            (
                "Successfully installed Jinja2-3.1.4 typing_extensions-4.12.2 shop",
                "jinja2 3.1.4 @1, typing-extensions 4.12.2 @1",
            ),
            ("Requirement already satisfied: six[a]>=1 in /opt (from shop==2) (1.16.0)", "six 1.16.0 @1"),
            ("Package Version\n------- -------\nsix     1.16.0\n\nagain 3", "six 1.16.0 @3"),
            ("# Name      Version   Build  Channel\nzlib        1.3.1     h4bc_2", "zlib 1.3.1 @2"),
            ("  zlib      conda-forge/linux-64::zlib-1.3.1-h4bc_2", "zlib 1.3.1 @1"),
            ("+ pip freeze\n-e /srv/shop\nsix==1.16.0", "six 1.16.0 @3"),
            ("Installed 1 package in 3ms\n - six==1.15.0\n + six==1.16.0\n+ sleep 5", "six 1.16.0 @3"),
            (
                "shop@1.0.0 /srv/shop\n├── @babel/core@7.24.0\n│ └── ms@2.0.0\n└── ms@2.1.3",
                "@babel/core 7.24.0 @2, ms 2.1.3 @4",
            ),
            ("devDependencies:\n+ vitest 3.2.4", "vitest 3.2.4 @2"),
        ] {
            assert_eq!(shown(&format!("{text}\n")), expected, "{text}");
        }
    }

    #[test]
    fn a_diff_of_requirements_and_a_nested_session_name_no_package() {
        let text = "diff --git a/r.txt b/r.txt\n six==1.0\n+ idna==2.0\n\
                    ===== test session starts =====\nplatform linux -- Python 3.9.18, pytest-7.4.4 -- /bin/python\n\
                    plugins: json-ctrf-0.6.1\ncollected 1 item\n\nplugins: inner-1.0\n";
        assert_eq!(shown(text), "json-ctrf 0.6.1 @6, pytest 7.4.4 @5, python 3.9.18 @5");
    }
}
