//! Connects to an S3 bucket, and makes sense of its errors.

#[cfg(feature = "s3")]
mod http;

use std::collections::BTreeSet;
use std::error::Error;
use std::sync::{Arc, Mutex};

use object_store::ObjectStore;

/// The keys that listings have left out, because object_store cannot address them.
pub(crate) type OddKeys = Arc<Mutex<BTreeSet<String>>>;

/// The variables that lead object_store to credentials.
const CREDENTIALS: [&str; 5] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// With no credentials object_store would wait on the instance metadata service, which most machines
/// lack. So that is asked for with `AWS_SKIP_SIGNATURE=false`, and the default is anonymous access.
fn defaults_to_anonymous() -> bool {
    CREDENTIALS.into_iter().chain(["AWS_SKIP_SIGNATURE"]).all(|name| variable(name).is_none())
}

/// The bucket, as the `AWS_*` variables describe it, or why it cannot be used.
#[cfg(feature = "s3")]
pub(crate) fn bucket(name: &str, odd_keys: &OddKeys) -> Result<Arc<dyn ObjectStore>, String> {
    use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};

    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)) {
        return Err("that is no bucket's name; write s3://BUCKET/PREFIX".to_owned());
    }
    let connector = http::Connector::new(variable("AWS_CA_BUNDLE"), odd_keys)?;
    let mut builder = AmazonS3Builder::new().with_bucket_name(name).with_http_connector(connector);
    // As `from_env`, but an empty variable counts as unset, which is how CI systems pass a secret that they lack.
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.starts_with("AWS_")).collect();
    names.sort();
    for name in names {
        if let (Ok(key), Some(value)) = (name.to_ascii_lowercase().parse(), variable(&name)) {
            builder = builder.with_config(key, value);
        }
    }
    if let Some(endpoint) = variable("AWS_ENDPOINT_URL_S3").or_else(|| builder.get_config_value(&Key::Endpoint)) {
        // object_store panics on a request whose URL does not parse.
        let url = url::Url::parse(&endpoint).ok().filter(|_| endpoint.bytes().all(|byte| byte.is_ascii_graphic()));
        match url.as_ref().map(url::Url::scheme) {
            // The AWS tools take a plain-text endpoint at its word.
            Some("http") => builder = builder.with_allow_http(true),
            Some("https") => {}
            _ => return Err(format!("the endpoint `{endpoint}` is no URL; write AWS_ENDPOINT_URL as https://HOST")),
        }
    }
    if defaults_to_anonymous() {
        builder = builder.with_skip_signature(true);
    }
    Ok(Arc::new(builder.build().map_err(|error| format!("{error}; check the AWS_* variables"))?))
}

/// Why the bucket cannot be used.
#[cfg(not(feature = "s3"))]
pub(crate) fn bucket(_name: &str, _odd_keys: &OddKeys) -> Result<Arc<dyn ObjectStore>, String> {
    Err("this testsift was built without S3; install the Python wheel, or build with `--features s3`".to_owned())
}

fn chain(error: &object_store::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |&cause| cause.source())
}

/// Whether a request was sent and then cut off, after which object_store does not repeat a conditional write.
#[cfg(feature = "s3")]
pub(crate) fn was_cut_off(error: &object_store::Error) -> bool {
    use object_store::client::{HttpError, HttpErrorKind};

    let mut kinds = chain(error).filter_map(|cause| cause.downcast_ref()).map(HttpError::kind);
    kinds.any(|kind| matches!(kind, HttpErrorKind::Timeout | HttpErrorKind::Interrupted))
}

/// No request is ever sent.
#[cfg(not(feature = "s3"))]
pub(crate) fn was_cut_off(_error: &object_store::Error) -> bool {
    false
}

/// The status and the body of an answer are not public in object_store's errors, so they are read from this text.
fn root_cause(error: &object_store::Error) -> String {
    chain(error).last().map(ToString::to_string).unwrap_or_default()
}

/// Whether a write met another that was under way. object_store takes every 409 to mean that the object exists,
/// but the other write may yet fail, and S3 asks for ours to be sent again.
pub(crate) fn was_in_conflict(error: &object_store::Error) -> bool {
    let root = root_cause(error);
    ["ConditionalRequestConflict", "OperationAborted"].iter().any(|code| root.contains(&format!("<Code>{code}</Code>")))
}

/// What went wrong with a request, on one line and with the way out.
pub(crate) fn explain(error: &object_store::Error) -> String {
    let root = root_cause(error);
    let between = |start, end| Some(root.split_once(start)?.1.split_once(end)?.0);
    let Some(status) = between("status code: ", ":") else {
        return if root.contains("redirect") {
            "the bucket is in another region; set AWS_REGION".to_owned()
        } else if root.contains("certificate") {
            format!("{root}; set AWS_CA_BUNDLE to a file that has the authority of the server's certificate")
        } else {
            format!("{error} ({root}); check the network, AWS_ENDPOINT_URL and AWS_REGION")
        };
    };
    let code = between("<Code>", "</Code>").map(|code| format!(" ({})", code.escape_debug())).unwrap_or_default();
    let advice = match status.get(..3).unwrap_or_default() {
        "401" | "403" if defaults_to_anonymous() => {
            "no credentials were sent, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=false \
             to use an EC2 instance's role"
        }
        "401" | "403" => "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they are allowed to do",
        "404" => "check the bucket's name",
        "501" => "a store needs a server that takes conditional writes",
        status if status.starts_with('5') || matches!(status, "409" | "429") => "try again later",
        _ => "check the URL and the AWS_* variables",
    };
    format!("the server answered {status}{code}; {advice}")
}
