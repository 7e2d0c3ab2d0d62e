//! The HTTP client under object_store, for the two things that it has no setting for.

use std::sync::{Arc, PoisonError};

use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::path::Path;
use object_store::{Certificate, ClientOptions};

use super::OddKeys;

/// Makes clients that trust more certificate authorities, and whose listings survive odd keys.
#[derive(Debug)]
pub(super) struct Connector {
    authorities: Vec<Certificate>,
    odd_keys: OddKeys,
}

impl Connector {
    pub(super) fn new(bundle: Option<String>, odd_keys: &OddKeys) -> Result<Self, String> {
        let read = |file: String| {
            let refuse = |problem: String| format!("AWS_CA_BUNDLE is `{file}`: {problem}; mend or unset it");
            let pem = std::fs::read(&file).map_err(|error| refuse(error.to_string()))?;
            let authorities = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
            authorities.ok_or_else(|| refuse("it holds no certificate in PEM form".to_owned()))
        };
        Ok(Self { authorities: bundle.map(read).transpose()?.unwrap_or_default(), odd_keys: Arc::clone(odd_keys) })
    }
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let options = self.authorities.iter().cloned().fold(options.clone(), ClientOptions::with_root_certificate);
        let client = ReqwestConnector::default().connect(&options)?;
        Ok(HttpClient::new(Service { client, odd_keys: Arc::clone(&self.odd_keys) }))
    }
}

#[derive(Debug)]
struct Service {
    client: HttpClient,
    odd_keys: OddKeys,
}

#[async_trait::async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_listing = request.uri().query().is_some_and(|query| query.split('&').any(|pair| pair == "list-type=2"));
        let response = self.client.execute(request).await?;
        if !is_listing || !response.status().is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let (body, mut odd) = (body.bytes().await?, Vec::new());
        let listing = without_odd(&String::from_utf8_lossy(&body), "Contents", "Key", &mut odd);
        let listing = without_odd(&listing, "CommonPrefixes", "Prefix", &mut Vec::new());
        self.odd_keys.lock().unwrap_or_else(PoisonError::into_inner).extend(odd);
        Ok(HttpResponse::from_parts(head, listing.into()))
    }
}

/// Takes out the entries whose key is no [`Path`], one of which would make object_store refuse the whole page:
///
/// ```xml
/// <Contents><Key>logs//run.log</Key><Size>812</Size></Contents>
/// ```
fn without_odd(listing: &str, entry: &str, field: &str, odd: &mut Vec<String>) -> String {
    let [start, end, field_start, field_end] =
        [format!("<{entry}>"), format!("</{entry}>"), format!("<{field}>"), format!("</{field}>")];
    let mut kept = String::with_capacity(listing.len());
    for piece in listing.split_inclusive(&end) {
        let odd_entry = piece.split_once(&start).and_then(|(before, inside)| {
            let key = inside.split_once(&field_start)?.1.split_once(&field_end)?.0;
            let key = quick_xml::escape::unescape(key).unwrap_or(key.into());
            // A slash at the start is dropped, which would name another object.
            (key.starts_with('/') || Path::parse(&key).is_err()).then(|| (before, key.into_owned()))
        });
        kept.push_str(odd_entry.as_ref().map_or(piece, |(before, _)| before));
        odd.extend(odd_entry.map(|(_, key)| key));
    }
    kept
}
