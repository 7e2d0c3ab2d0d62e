//! What a file is for, going by its path.

/// What a file in a patch is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// The project's code.
    Source,
    /// Its tests, and their data.
    Test,
    /// How it is built, installed or checked.
    Config,
    /// Its documentation.
    Docs,
    /// Anything else.
    Other,
}

#[rustfmt::skip]
const SOURCE: &[&str] = &[
    "py", "pyi", "pyx", "pxd", "pxi", "tp", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "go", "rs", "java", "kt", "kts",
    "scala", "cs", "swift", "m", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "rb", "php",
    "lua", "pl", "sh", "r", "jl", "ex", "exs", "tcl", "sql", "y", "l", "f", "f90", "html", "css", "scss", "less",
    "jinja", "py-tpl",
];
#[rustfmt::skip]
const CONFIG: &[&str] = &[
    "toml", "ini", "cfg", "conf", "yaml", "yml", "lock", "gradle", "cmake", "mk", "gemspec", "mod", "sum", "properties",
];
#[rustfmt::skip]
const CONFIG_FILES: &[&str] = &[
    "setup.py", "noxfile.py", "package.json", "package-lock.json", "tsconfig.json", "composer.json", "pom.xml",
    "makefile", "dockerfile", "cmakelists.txt", "gemfile", "rakefile", "manifest.in", "pylintrc", "build.rs",
];
const DOCS: &[&str] = &["md", "rst", "adoc", "txt"];
const DOCS_FILES: &[&str] = &["readme", "changelog", "changes", "news", "authors", "contributors", "license"];

impl Role {
    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// A folder called `test` or `testing` counts only at the top or under `src`: `django/test/client.py` is source.
    pub(crate) fn of(path: &str) -> Self {
        let lower = path.to_ascii_lowercase();
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
        let among = |words: &[&str], word: &str| words.contains(&word);
        let is_in = |words: &[&str]| folders.split('/').any(|folder| among(words, folder));
        let top = folders.strip_prefix("src/").unwrap_or(folders).split('/').next().unwrap_or_default();

        let is_named_for_tests = stem.starts_with("test_")
            || ["_test", "_tests", "_spec", ".test", ".spec"].iter().any(|end| stem.ends_with(end))
            || matches!(stem, "conftest" | "tests");
        if is_in(&["tests", "__tests__", "__snapshots__", "testdata"])
            || among(&["test", "testing", "spec"], top)
            || lower.starts_with("src/test/")
            || lower.contains("/src/test/")
            || is_named_for_tests && among(SOURCE, ending)
        {
            Self::Test
        } else if among(&["doc", "docs", "documentation", "examples", "changelog"], top) {
            Self::Docs
        } else if among(CONFIG_FILES, name)
            || among(CONFIG, ending)
            || lower.starts_with('.')
            || stem.starts_with("requirements")
            || stem.ends_with(".config")
        {
            Self::Config
        } else if among(SOURCE, ending) {
            Self::Source
        } else if among(DOCS, ending) || among(DOCS_FILES, stem) {
            Self::Docs
        } else {
            Self::Other
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Role::{self, *};

    #[test]
    fn a_path_tells_what_a_file_is_for() {
        for (role, paths) in [
            (
                Source,
                "shop/cart.py django/test/client.py src/_pytest/python.py lib/testing/compare.py src/a.tsx repro.py",
            ),
            (
                Test,
                "tests/cart/models.py shop/tests/data.json testing/a.py test_repro.py cart_test.go a/src/test/A.java",
            ),
            (Test, "src/cart.test.ts conftest.py"),
            (Config, "setup.cfg setup.py .github/ci.yml requirements-dev.txt jest.config.js CMakeLists.txt"),
            (Docs, "docs/conf.py README.rst CHANGES doc/releases/4.0.txt"),
            (Other, "shop/locale/de.po logo.png shop/cart.py.orig"),
        ] {
            paths.split(' ').for_each(|path| assert_eq!(Role::of(path), role, "{path}"));
        }
    }
}
