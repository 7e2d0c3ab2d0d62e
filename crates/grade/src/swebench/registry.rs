//! The official names of the Python parsers, and the repositories that use them.

use super::Parser;

/// Each repository, the name that the published datasets give its parser, and that parser.
const REPOSITORIES: [(&str, &str, Parser); 18] = [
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

impl Parser {
    /// The seven parsers.
    pub const ALL: [Self; 7] =
        [Self::Pytest, Self::PytestOptions, Self::PytestV2, Self::Matplotlib, Self::Seaborn, Self::Django, Self::Sympy];

    /// The parser with this name or alias in the official registry, if it is one of the Python parsers.
    pub fn named(name: &str) -> Option<Self> {
        let aliased = || REPOSITORIES.iter().find(|(_, alias, _)| *alias == name).map(|&(_, _, parser)| parser);
        Self::ALL.into_iter().find(|parser| parser.name() == name).or_else(aliased)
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
        }
    }
}

/// The registry name of the parser for a repository, `owner/name`, or an instance, `owner__name-12`.
pub fn parser_for(repo_or_instance_id: &str) -> Option<&'static str> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unnumbered = repo_or_instance_id.rsplit_once('-').filter(|(_, number)| is_number(number));
    let repo = unnumbered.map_or(repo_or_instance_id, |(repo, _)| repo).replacen("__", "/", 1);
    REPOSITORIES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(&repo)).map(|&(_, name, _)| name)
}
