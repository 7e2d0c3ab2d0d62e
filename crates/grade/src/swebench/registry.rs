//! The official names of the parsers, and the repositories that use them.

use strum::VariantArray;

use super::Parser;
use super::python::strip;

/// Each Python repository, the name that the published datasets give its parser, and that parser.
const PYTHON_REPOSITORIES: [(&str, &str, Parser); 18] = [
    ("astropy/astropy", "parse_log_astropy", Parser::PytestV2),
    ("django/django", "parse_log_django", Parser::Django),
    ("marshmallow-code/marshmallow", "parse_log_marshmallow", Parser::Pytest),
    ("matplotlib/matplotlib", "parse_log_matplotlib", Parser::Matplotlib),
    ("mwaskom/seaborn", "parse_log_seaborn", Parser::Seaborn),
    ("pallets/flask", "parse_log_flask", Parser::Pytest),
    ("psf/requests", "parse_log_requests", Parser::PytestOptions),
    ("pvlib/pvlib-python", "parse_log_pvlib", Parser::Pytest),
    ("pydata/xarray", "parse_log_xarray", Parser::Pytest),
    ("pydicom/pydicom", "parse_log_pydicom", Parser::PytestOptions),
    ("pylint-dev/astroid", "parse_log_astroid", Parser::Pytest),
    ("pylint-dev/pylint", "parse_log_pylint", Parser::PytestOptions),
    ("pytest-dev/pytest", "parse_log_pytest", Parser::Pytest),
    ("pyvista/pyvista", "parse_log_pyvista", Parser::Pytest),
    ("scikit-learn/scikit-learn", "parse_log_scikit", Parser::PytestV2),
    ("sphinx-doc/sphinx", "parse_log_sphinx", Parser::PytestV2),
    ("sqlfluff/sqlfluff", "parse_log_sqlfluff", Parser::Pytest),
    ("sympy/sympy", "parse_log_sympy", Parser::Sympy),
];

/// Each repository of SWE-bench Multilingual and Multimodal whose parser is in the official registry.
const OTHER_REPOSITORIES: [(&str, Parser); 58] = [
    ("alibaba-fusion/next", Parser::Next),
    ("apache/druid", Parser::Maven),
    ("apache/lucene", Parser::Gradle),
    ("astral-sh/ruff", Parser::Cargo),
    ("Automattic/wp-calypso", Parser::Calypso),
    ("axios/axios", Parser::Tap),
    ("babel/babel", Parser::Jest),
    ("bpmn-io/bpmn-js", Parser::BpmnJs),
    ("briannesbitt/carbon", Parser::Phpunit),
    ("burntsushi/ripgrep", Parser::Cargo),
    ("caddyserver/caddy", Parser::Gotest),
    ("carbon-design-system/carbon", Parser::Carbon),
    ("chartjs/Chart.js", Parser::ChartJs),
    ("diegomura/react-pdf", Parser::ReactPdf),
    ("eslint/eslint", Parser::Eslint),
    ("facebook/docusaurus", Parser::Jest),
    ("faker-ruby/faker", Parser::RubyUnit),
    ("fastlane/fastlane", Parser::Rspec),
    ("fluent/fluentd", Parser::RubyUnit),
    ("fmtlib/fmt", Parser::Googletest),
    ("gin-gonic/gin", Parser::Gotest),
    ("gohugoio/hugo", Parser::Gotest),
    ("google/gson", Parser::Maven),
    ("GoogleChrome/lighthouse", Parser::Lighthouse),
    ("grommet/grommet", Parser::Grommet),
    ("hashicorp/terraform", Parser::Gotest),
    ("highlightjs/highlight.js", Parser::Highlightjs),
    ("immutable-js/immutable-js", Parser::ImmutableJs),
    ("javaparser/javaparser", Parser::Maven),
    ("jekyll/jekyll", Parser::Jekyll),
    ("jordansissel/fpm", Parser::Rspec),
    ("jqlang/jq", Parser::Jq),
    ("laravel/framework", Parser::Phpunit),
    ("markedjs/marked", Parser::Marked),
    ("micropython/micropython", Parser::Micropython),
    ("mrdoob/three.js", Parser::Tap),
    ("nlohmann/json", Parser::Doctest),
    ("nushell/nushell", Parser::Cargo),
    ("openlayers/openlayers", Parser::Openlayers),
    ("php-cs-fixer/php-cs-fixer", Parser::Phpunit),
    ("phpoffice/phpspreadsheet", Parser::Phpunit),
    ("preactjs/preact", Parser::Karma),
    ("prettier/prettier", Parser::Carbon),
    ("PrismJS/prism", Parser::Prismjs),
    ("processing/p5.js", Parser::P5js),
    ("projectlombok/lombok", Parser::Ant),
    ("prometheus/prometheus", Parser::Gotest),
    ("quarto-dev/quarto-cli", Parser::Quarto),
    ("reactivex/rxjava", Parser::Gradle),
    ("redis/redis", Parser::Redis),
    ("rubocop/rubocop", Parser::Rspec),
    ("scratchfoundation/scratch-gui", Parser::Carbon),
    ("sharkdp/bat", Parser::Cargo),
    ("tokio-rs/axum", Parser::Cargo),
    ("tokio-rs/tokio", Parser::Cargo),
    ("uutils/coreutils", Parser::Cargo),
    ("valkey-io/valkey", Parser::Redis),
    ("vuejs/core", Parser::Vitest),
];

impl Parser {
    /// The seven Python parsers. [`Parser::all`] has those of every language.
    pub const ALL: [Self; 7] =
        [Self::Pytest, Self::PytestOptions, Self::PytestV2, Self::Matplotlib, Self::Seaborn, Self::Django, Self::Sympy];

    /// Every parser.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// Whether it is one of the seven Python parsers.
    pub fn is_python(self) -> bool {
        Self::ALL.contains(&self)
    }

    /// Whether it never gives a pass, so that its tasks are counted as `fail_only`.
    pub(super) fn reads_only_failures(self) -> bool {
        matches!(self, Self::ChartJs | Self::BpmnJs | Self::Openlayers | Self::Marked | Self::Eslint | Self::P5js)
    }

    /// The parser that this one hands the task's logs to, which is mostly itself. None if that takes a missing `version`.
    ///
    /// One that does not know the instance or the version stays as it is, and raises on every log.
    pub fn for_task(self, instance_id: &str, version: Option<&str>) -> Option<Self> {
        Some(match self {
            Self::Jekyll => match instance_id.split('-').nth(1) {
                Some("8047" | "8167" | "9141") => Self::Minitest,
                Some("8761" | "8771") => Self::Cucumber,
                _ => self,
            },
            Self::ImmutableJs => match instance_id.rsplit('-').next() {
                Some("2005") => Self::JestJson,
                Some("2006") => Self::Jest,
                _ => self,
            },
            Self::Next if version? == "1.27" => Self::NextCypress,
            Self::Next => Self::NextKarma,
            Self::Lighthouse if matches!(version?, "9.5" | "10.0" | "10.2") => Self::LighthouseMocha,
            Self::Lighthouse => match strip(version?).parse::<f64>() {
                Ok(3.0..) => Self::Carbon,
                Ok(_) => Self::LighthouseJson,
                Err(_) => self,
            },
            _ => self,
        })
    }

    /// The usual parser for the logs of a runner, by the name that a reading gives it.
    pub fn for_framework(framework: &str) -> Option<Self> {
        Some(match framework {
            "pytest" => Self::Pytest,
            "django" | "unittest" | "nose2" => Self::Django,
            "sympy" => Self::Sympy,
            "go" => Self::Gotest,
            "cargo" => Self::Cargo,
            "jest" => Self::Jest,
            "vitest" => Self::Vitest,
            "tap" | "prove" => Self::Tap,
            "karma" => Self::Karma,
            "gradle" => Self::Gradle,
            "gtest" => Self::Googletest,
            "automake" => Self::Jq,
            "phpunit" => Self::Phpunit,
            "rspec-jq" => Self::Rspec,
            "redis" => Self::Redis,
            "doctest" => Self::Doctest,
            "micropython" => Self::Micropython,
            "ant" => Self::Ant,
            "cucumber" => Self::Cucumber,
            "test-unit" => Self::RubyUnit,
            _ => return None,
        })
    }

    /// The parser with this name or alias in the official registry.
    pub fn named(name: &str) -> Option<Self> {
        let aliased = || PYTHON_REPOSITORIES.iter().find(|(_, alias, _)| *alias == name).map(|&(_, _, parser)| parser);
        Self::all().find(|parser| parser.name() == name).or_else(aliased)
    }

    /// The parser's own name in the official registry.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pytest => "parse_log_pytest",
            Self::PytestOptions => "parse_log_pytest_options",
            Self::PytestV2 => "parse_log_pytest_v2",
            Self::Matplotlib => "parse_log_matplotlib",
            Self::Seaborn => "parse_log_seaborn",
            Self::Django => "parse_log_django",
            Self::Sympy => "parse_log_sympy",
            Self::Redis => "parse_log_redis",
            Self::Jq => "parse_log_jq",
            Self::Doctest => "parse_log_doctest",
            Self::Micropython => "parse_log_micropython_test",
            Self::Googletest => "parse_log_googletest",
            Self::Gotest => "parse_log_gotest",
            Self::Cargo => "parse_log_cargo",
            Self::Maven => "parse_log_maven",
            Self::Ant => "parse_log_ant",
            Self::Gradle => "parse_log_gradle_custom",
            Self::Phpunit => "parse_log_phpunit",
            Self::Minitest => "parse_log_minitest",
            Self::Cucumber => "parse_log_cucumber",
            Self::RubyUnit => "parse_log_ruby_unit",
            Self::Rspec => "parse_log_rspec_transformed_json",
            Self::Jest => "parse_log_jest",
            Self::JestJson => "parse_log_jest_json",
            Self::Vitest => "parse_log_vitest",
            Self::Karma => "parse_log_karma",
            Self::Tap => "parse_log_tap",
            Self::Calypso => "parse_log_calypso",
            Self::Carbon => "parse_log_carbon",
            Self::ReactPdf => "parse_log_react_pdf",
            Self::Grommet => "parse_log_grommet",
            Self::ChartJs => "parse_log_chart_js",
            Self::BpmnJs => "parse_log_bpmn_js",
            Self::Openlayers => "parse_log_openlayers",
            Self::Marked => "parse_log_marked",
            Self::Eslint => "parse_log_eslint",
            Self::P5js => "parse_log_p5js",
            Self::Highlightjs => "parse_log_highlightjs",
            Self::Prismjs => "parse_log_prismjs",
            Self::Quarto => "parse_log_quarto_cli",
            Self::Jekyll => "parse_log_jekyll",
            Self::ImmutableJs => "parse_log_immutable_js",
            Self::Next | Self::NextKarma | Self::NextCypress => "parse_log_next",
            Self::Lighthouse | Self::LighthouseJson | Self::LighthouseMocha => "parse_log_lighthouse",
        }
    }
}

/// The registry name of the parser for a repository, `owner/name`, or an instance, `owner__name-12`.
pub fn parser_for(repo_or_instance_id: &str) -> Option<&'static str> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unnumbered = repo_or_instance_id.rsplit_once('-').filter(|(_, number)| is_number(number));
    let repo = unnumbered.map_or(repo_or_instance_id, |(repo, _)| repo).replacen("__", "/", 1);
    let python = PYTHON_REPOSITORIES.iter().map(|&(known, name, _)| (known, name));
    let mut all = python.chain(OTHER_REPOSITORIES.iter().map(|&(known, parser)| (known, parser.name())));
    all.find(|(known, _)| known.eq_ignore_ascii_case(&repo)).map(|(_, name)| name)
}
