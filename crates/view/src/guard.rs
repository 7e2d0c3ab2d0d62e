//! Keeps other sites out. Any page that the user has open can send requests to loopback.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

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

pub(crate) async fn guard(request: Request, next: Next) -> Response {
    let mut response = match refusal(request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(headers: &HeaderMap) -> Option<&'static str> {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header("host").unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    if !LOOPBACK.iter().any(|own| own.eq_ignore_ascii_case(name)) {
        return Some("testsift view answers only to 127.0.0.1 and localhost.\n");
    }
    let is_own = |url: &str| url.strip_prefix("http://").is_some_and(|rest| rest.split('/').next() == Some(host));
    let is_from_here = header("sec-fetch-site").is_none_or(|site| matches!(site, "same-origin" | "none"))
        && ["origin", "referer"].into_iter().filter_map(header).all(is_own);
    (!is_from_here).then_some("testsift view refuses requests from other sites. Paste the address into a new tab.\n")
}
