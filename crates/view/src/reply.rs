//! What goes back to the browser: a page in its frame, or a file.

use std::fmt::Display;

use crate::report::{Address, clip, verbatim};
use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use testsift_analysis::AnalysisError;
use testsift_query::QueryError;

use crate::request::Request;

/// Each with whether the choice of runs goes along to it.
const SECTIONS: [(&str, &str, bool); 8] = [
    ("/", "Scores", true),
    ("/attempts", "Attempts", true),
    ("/tasks", "Tasks", true),
    ("/clusters", "Failures", true),
    ("/flaky", "Flaky tests", true),
    ("/audit", "Audit", true),
    ("/compare", "Compare", false),
    ("/sql", "SQL", false),
];

pub(crate) enum Reply {
    Page { status: StatusCode, title: String, body: String },
    File { name: String, kind: &'static str, bytes: Vec<u8> },
}

/// Why there is no answer.
#[derive(Template)]
#[template(path = "refusal.html")]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) why: String,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    title: &'a str,
    body: &'a str,
    remark: Option<&'a str>,
    /// Each one's address and name, and whether this is it.
    sections: Vec<(Address, &'static str, bool)>,
}

impl Reply {
    pub(crate) fn page(title: impl Display, body: &impl Template) -> Self {
        Self::Page { status: StatusCode::OK, title: title.to_string(), body: body.to_string() }
    }

    /// A file to save. `name` must not come from the store's text.
    pub(crate) fn file(name: impl Display, kind: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::File { name: name.to_string(), kind, bytes: bytes.into() }
    }

    pub(crate) fn into_response(self, request: &Request) -> Response {
        match self {
            Self::File { name, kind, bytes } => {
                let saved_as = format!("attachment; filename=\"{name}\"");
                ([("content-type", kind), ("content-disposition", &saved_as)], bytes).into_response()
            }
            Self::Page { status, title, body } => {
                let sections = SECTIONS.map(|(path, name, keeps_runs)| {
                    let keys: &[_] = if keeps_runs && status.is_success() { &["run"] } else { &[] };
                    (request.at.only(keys).at(path), name, path == request.at.path())
                });
                let frame =
                    Frame { title: &title, body: &body, remark: request.remark.as_deref(), sections: sections.into() };
                (status, Html(frame.to_string())).into_response()
            }
        }
    }
}

impl Refusal {
    pub(crate) fn not_found(why: impl Display) -> Self {
        Self { status: StatusCode::NOT_FOUND, why: why.to_string() }
    }

    pub(crate) fn mistake(why: impl Display) -> Self {
        Self { status: StatusCode::BAD_REQUEST, why: why.to_string() }
    }

    fn title(&self) -> &'static str {
        match self.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::BAD_REQUEST => "That cannot be shown",
            _ => "The store could not be read",
        }
    }
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        Self::Page { status: refusal.status, title: refusal.title().to_owned(), body: refusal.to_string() }
    }
}

impl From<AnalysisError> for Refusal {
    fn from(error: AnalysisError) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let why = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
        match error {
            AnalysisError::Mistake(_) | AnalysisError::Query(QueryError::Mistake(_) | QueryError::ReadOnly) => {
                Self::mistake(why)
            }
            _ => Self { status: StatusCode::INTERNAL_SERVER_ERROR, why },
        }
    }
}

impl From<QueryError> for Refusal {
    fn from(error: QueryError) -> Self {
        AnalysisError::from(error).into()
    }
}
