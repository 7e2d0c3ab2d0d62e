//! Requests to the Hub.
//!
//! Two are enough: `/api/datasets/{id}/revision/{revision}` gives the commit and its files, and
//! `/datasets/{id}/resolve/{commit}/{file}` gives a file, usually by a redirect to another host.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use ureq::config::RedirectAuthHeaders;
use ureq::http::HeaderMap;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use url::Url;

use super::id::{HubId, is_name};
use crate::dataset::{DatasetError, file};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// As in `huggingface_hub`: the answers after which to try again, and the pauses if the Hub names none.
const PASSING_FAULTS: [u16; 6] = [408, 429, 500, 502, 503, 504];
const PAUSES: [u32; 5] = [1, 2, 4, 8, 8];
const SECOND: Duration = Duration::from_millis(if cfg!(test) { 10 } else { 1000 });
/// In seconds. The Hub counts requests in windows of five minutes.
const LONGEST_PAUSE: u32 = 300;

/// Not `Debug`, because it is a secret.
pub(super) enum Token {
    Given(String),
    /// Where `hf auth login` leaves one.
    InFile(PathBuf),
    Forbidden,
}

/// How to reach the Hub.
pub(super) struct Settings {
    pub(super) endpoint: String,
    pub(super) token: Token,
    /// A file of the only certificate authorities to trust, and the variable that names it.
    pub(super) authorities: Option<(&'static str, PathBuf)>,
}

/// A commit and all its files.
pub(super) struct Listing {
    pub(super) commit: String,
    pub(super) paths: Vec<String>,
}

#[derive(Deserialize)]
struct DatasetInfo {
    sha: String,
    siblings: Vec<Sibling>,
}

#[derive(Deserialize)]
struct Sibling {
    rfilename: String,
}

enum Fault {
    /// With the seconds that the Hub asks us to wait.
    Passing(String, Option<u32>),
    Lasting(DatasetError),
    NoSuchRevision(DatasetError),
}

/// Why a request came to nothing.
pub(super) enum Failure {
    /// It cannot be reached, is failing, or refuses us. `huggingface_hub` then falls back on its cache.
    NoAnswer(DatasetError),
    NoSuchRevision(DatasetError),
}

/// Fetches from one dataset.
pub(super) struct Client<'a> {
    id: &'a HubId,
    settings: &'a Settings,
    endpoint: Url,
    token: Option<String>,
    agent: ureq::Agent,
}

impl<'a> Client<'a> {
    pub(super) fn new(settings: &'a Settings, id: &'a HubId) -> Result<Self, DatasetError> {
        let endpoint = Url::parse(&settings.endpoint).ok().filter(Url::has_host);
        let endpoint = endpoint
            .ok_or_else(|| id.refuse("HF_ENDPOINT is not a URL such as https://huggingface.co; mend or unset it"))?;
        let mut config = ureq::Agent::config_builder()
            .user_agent(concat!("testsift/", env!("CARGO_PKG_VERSION")))
            // A renamed dataset redirects within the Hub, and needs the token. The file store does not get it.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(READ_TIMEOUT));
        // A proxy cannot reach a mirror on this machine.
        if matches!(endpoint.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            config = config.proxy(None);
        }
        if let Some((variable, path)) = &settings.authorities {
            let roots = fs::read(path).map_err(|error| error.to_string()).and_then(|pem| authorities(&pem));
            let refuse =
                |problem| id.refuse(format!("{variable} is `{}`: {problem}; mend or unset it", path.display()));
            config = config.tls_config(TlsConfig::builder().root_certs(roots.map_err(refuse)?).build());
        }
        let token = match &settings.token {
            Token::Given(token) => Some(token.clone()),
            Token::InFile(path) => fs::read_to_string(path).ok(),
            Token::Forbidden => None,
        };
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        Ok(Client { id, settings, endpoint, token, agent: config.build().new_agent() })
    }

    /// Lists the dataset's revision. Unless it `is_patient`, it does not wait for a Hub that is busy.
    pub(super) fn list(&self, is_patient: bool) -> Result<Listing, Failure> {
        let path =
            ["api", "datasets"].into_iter().chain(self.id.repo.split('/')).chain(["revision", &self.id.revision]);
        let answer = self.get(path, if is_patient { &PAUSES } else { &[] })?;
        let info = serde_json::from_slice(&answer).ok().filter(|info: &DatasetInfo| is_name(&info.sha));
        let problem = "the answer is not a list of files; check HF_ENDPOINT, and any proxy";
        let DatasetInfo { sha, siblings } = info.ok_or_else(|| Failure::NoAnswer(self.id.refuse(problem)))?;
        // These become paths in the cache, which they must not leave.
        let stays_inside = |path: &String| path.split('/').all(|part| !matches!(part, "" | ".."));
        let paths = siblings.into_iter().map(|file| file.rfilename);
        Ok(Listing {
            commit: sha,
            paths: paths.filter(|path| stays_inside(path) && !path.contains(['\\', ':'])).collect(),
        })
    }

    pub(super) fn file(&self, commit: &str, name: &str) -> Result<Vec<u8>, DatasetError> {
        let answer = self.get(format!("datasets/{}/resolve/{commit}/{name}", self.id.repo).split('/'), &PAUSES);
        answer.map_err(|(Failure::NoAnswer(error) | Failure::NoSuchRevision(error))| error)
    }

    fn get<'s>(&self, path: impl Iterator<Item = &'s str>, pauses: &[u32]) -> Result<Vec<u8>, Failure> {
        let (mut url, mut pauses) = (self.endpoint.clone(), pauses.iter().copied());
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        loop {
            let pause = match (self.get_once(&url), pauses.next()) {
                (Ok(bytes), _) => return Ok(bytes),
                (Err(Fault::Lasting(error)), _) => return Err(Failure::NoAnswer(error)),
                (Err(Fault::NoSuchRevision(error)), _) => return Err(Failure::NoSuchRevision(error)),
                (Err(Fault::Passing(problem, Some(asked))), _) if asked > LONGEST_PAUSE => {
                    return Err(Failure::NoAnswer(self.id.refuse(format!("{problem}; try again in {asked} seconds"))));
                }
                (Err(Fault::Passing(problem, _)), None) => {
                    return Err(Failure::NoAnswer(self.id.refuse(format!("{problem}; try again later"))));
                }
                // The Hub rounds its seconds down.
                (Err(Fault::Passing(_, asked)), Some(pause)) => asked.map_or(pause, |asked| asked + 1),
            };
            std::thread::sleep(SECOND * pause);
        }
    }

    fn get_once(&self, url: &Url) -> Result<Vec<u8>, Fault> {
        let host = url.host_str().unwrap_or_default();
        let refuse = |problem: String| Fault::Lasting(self.id.refuse(problem));
        let mut request = self.agent.get(url.as_str());
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request.call().map_err(|error| {
            let advice = match error.to_string().contains("certificate") {
                true => "set SSL_CERT_FILE to a file that has the authority of its certificate, or of your proxy's",
                false => "check the network, or pass a file",
            };
            refuse(format!("{host} cannot be reached ({error}); {advice}"))
        })?;
        let status = response.status().as_u16();
        if PASSING_FAULTS.contains(&status) {
            return Err(Fault::Passing(format!("{host} answered {status}"), pause_asked(status, response.headers())));
        }
        if !response.status().is_success() {
            let error = self.id.refuse(format!("{host} answered {status}{}", self.explain(status, response.headers())));
            let lacks_revision = header(response.headers(), "X-Error-Code") == Some("RevisionNotFound");
            return Err(if lacks_revision { Fault::NoSuchRevision(error) } else { Fault::Lasting(error) });
        }
        file::bounded(response.into_body().into_reader(), 0)
            .map_err(|error| Fault::Passing(format!("the download from {host} broke off ({error})"), None))?
            .ok_or_else(|| Fault::Lasting(file::too_large(url.path())))
    }

    /// What a refusal means, and the way out.
    fn explain(&self, status: u16, headers: &HeaderMap) -> String {
        let access = match (&self.token, &self.settings.token) {
            (Some(_), _) => "see that your token and its account are allowed to read it",
            (None, Token::Forbidden) => "unset HF_HUB_DISABLE_IMPLICIT_TOKEN, which keeps any token from being sent",
            (None, _) => "set HF_TOKEN",
        };
        match (header(headers, "X-Error-Code"), header(headers, "X-Error-Message")) {
            (Some("GatedRepo"), _) => {
                let page = format!("{}/datasets/{}", self.endpoint.origin().ascii_serialization(), self.id.repo);
                format!(": the dataset is gated; ask for access at {page}, and {access}")
            }
            (Some("RevisionNotFound"), _) => ": it has no such revision; check what follows the `@`".to_owned(),
            (_, Some("Invalid credentials in Authorization header")) => {
                ": the token is wrong or has expired; set HF_TOKEN to another, or run `hf auth login`".to_owned()
            }
            // The Hub answers 401 for a dataset that does not exist, so as not to reveal private ones.
            _ if matches!(status, 401 | 403 | 404) => {
                format!(
                    ", and no local file has that name; check the spelling, and if the dataset is private, {access}"
                )
            }
            _ => "; check HF_ENDPOINT, and any proxy".to_owned(),
        }
    }
}

fn authorities(pem: &[u8]) -> Result<RootCerts, String> {
    let certificates = parse_pem(pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    let certificates: Vec<_> = certificates.collect();
    if certificates.is_empty() {
        return Err("it holds no certificate in PEM form".to_owned());
    }
    Ok(RootCerts::new_with_certs(&certificates))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The seconds in `RateLimit: "api";r=0;t=55`, where no requests remain, or else in `Retry-After: 55`.
fn pause_asked(status: u16, headers: &HeaderMap) -> Option<u32> {
    let limit = |key| header(headers, "RateLimit")?.split(';').find_map(|field| field.trim().strip_prefix(key));
    let reset = limit("t=").filter(|_| status == 429 && limit("r=") == Some("0"));
    reset.or_else(|| header(headers, "Retry-After"))?.trim().parse().ok()
}
