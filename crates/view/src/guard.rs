//! Decides who gets a page, and keeps other sites out. Any page that the user has open can send requests to loopback.

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::access::Access;

/// On any port, so that `ssh -L` works. A site that points its own name at loopback still sends that name.
const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; \
         base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-cache"),
];

const NO_TOKEN: &str =
    "Open the address that `testsift view` printed, with its token. Then this address will work too.\n";

pub(crate) async fn guard(State(access): State<Access>, request: Request, next: Next) -> Response {
    let mut response = match intercept(&access, &request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The answer to a request that is not to reach a page.
fn intercept(access: &Access, request: &Request) -> Option<Response> {
    let refuse = |why: &'static str| Some((StatusCode::FORBIDDEN, why).into_response());
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header("host").unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    if !LOOPBACK.iter().any(|own| own.eq_ignore_ascii_case(name)) {
        return refuse("testsift view answers only to 127.0.0.1 and localhost.\n");
    }
    let is_own = |url: &str| url.strip_prefix("http://").is_some_and(|rest| rest.split('/').next() == Some(host));
    let is_from_here = header("sec-fetch-site").is_none_or(|site| matches!(site, "same-origin" | "none"))
        && ["origin", "referer"].into_iter().filter_map(header).all(is_own);
    if let Some(admission) = access.admit(request.uri(), is_from_here) {
        return Some(admission);
    }
    if !is_from_here {
        return refuse("testsift view refuses requests from other sites. Paste the address into a new tab.\n");
    }
    if access.has_cookie(request.headers()) { None } else { refuse(NO_TOKEN) }
}
