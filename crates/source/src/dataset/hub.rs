//! Datasets on the Hugging Face Hub, through the cache that its own clients use.
//!
//! Two requests of the Hub's API are enough: `/api/datasets/{id}/revision/{revision}` gives the commit and its
//! files, and `/datasets/{id}/resolve/{commit}/{file}` gives a file, usually by a redirect to another host.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

use serde::Deserialize;
use ureq::config::RedirectAuthHeaders;
use url::Url;

use super::folder::{self, DEFAULT_SPLIT, Selection};
use super::{Content, DatasetError, file};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const DEFAULT_REVISION: &str = "main";
const PATIENCE: Duration = Duration::from_secs(30);
const ALIASES: [(&str, &str); 5] = [
    ("verified", "SWE-bench/SWE-bench_Verified"),
    ("lite", "SWE-bench/SWE-bench_Lite"),
    ("full", "SWE-bench/SWE-bench"),
    ("multilingual", "SWE-bench/SWE-bench_Multilingual"),
    ("multimodal", "SWE-bench/SWE-bench_Multimodal"),
];

/// `owner/name`, with an optional `@revision`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct HubId {
    repo: String,
    revision: String,
}

impl HubId {
    /// `verified`, and the longer spellings that the official harness takes, such as `SWE-bench_Lite`.
    pub(super) fn from_alias(source: &str) -> Option<HubId> {
        let (name, revision) = source.split_once('@').unwrap_or((source, DEFAULT_REVISION));
        let name = name.to_ascii_lowercase().replace(['-', '_'], "");
        let name = if name == "swebench" { "full" } else { name.strip_prefix("swebench").unwrap_or(&name) };
        let (_, repo) = ALIASES.iter().find(|(alias, _)| *alias == name)?;
        is_name(revision).then(|| HubId { repo: (*repo).to_owned(), revision: revision.to_owned() })
    }

    /// Reads a source that is not on the disk. `None` if it is more likely a mistyped path, which must not be sent
    /// to a server.
    pub(super) fn parse(source: &str) -> Option<HubId> {
        let prefixes = ["https://huggingface.co/datasets/", "hf://datasets/", "hf://", "hf:"];
        let explicit = prefixes.iter().find_map(|prefix| source.strip_prefix(prefix));
        let id = explicit.map_or(source, |id| id.trim_end_matches('/'));
        if let Some(id) = Self::from_alias(id) {
            return Some(id);
        }
        let (repo, revision) = id.split_once('@').unwrap_or((id, DEFAULT_REVISION));
        let (owner, name) = repo.split_once('/')?;
        let has_extension =
            name.rsplit_once('.').is_some_and(|(_, end)| !end.starts_with(|c: char| c.is_ascii_digit()));
        // People run the harness beside a clone called `SWE-bench`.
        let is_official = owner == "SWE-bench" && name.starts_with("SWE-");
        let like_a_path = has_extension || (Path::new(owner).exists() && !is_official);
        ([owner, name, revision].into_iter().all(is_name) && (explicit.is_some() || !like_a_path))
            .then(|| HubId { repo: repo.to_owned(), revision: revision.to_owned() })
    }

    pub(super) fn name(&self) -> &str {
        self.repo.rsplit('/').next().unwrap_or_default()
    }

    fn refuse(&self, problem: impl fmt::Display) -> DatasetError {
        DatasetError::Hub { id: self.to_string(), problem: problem.to_string() }
    }
}

impl fmt::Display for HubId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repo)?;
        if self.revision == DEFAULT_REVISION { Ok(()) } else { write!(f, "@{}", self.revision) }
    }
}

/// Whether a word is fit for the Hub's ids, and so for a folder's name.
fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

#[derive(Deserialize)]
struct Listing {
    sha: String,
    siblings: Vec<Sibling>,
}

#[derive(Deserialize)]
struct Sibling {
    rfilename: String,
}

/// Where the Hub and its cache are. Not `Debug`, because it holds a token.
pub(super) struct Hub {
    endpoint: String,
    cache: PathBuf,
    token: Option<String>,
    /// Where `hf auth login` leaves a token.
    token_file: PathBuf,
    offline: bool,
}

impl Hub {
    /// Takes the variables of `huggingface_hub`, with its defaults.
    pub(super) fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Hub {
        let text = |name: &str| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let user = std::env::home_dir().unwrap_or_default();
        let path = |name: &str| text(name).map(|path| path.strip_prefix("~/").map_or((&path).into(), |p| user.join(p)));
        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| user.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let is_on = |value: String| ["1", "on", "yes", "true"].contains(&value.to_ascii_lowercase().as_str());
        Hub {
            endpoint: text("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.to_owned()),
            cache: path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).unwrap_or_else(|| home.join("hub")),
            token: text("HF_TOKEN"),
            token_file: path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token")),
            offline: ["HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"].into_iter().filter_map(text).any(is_on),
        }
    }

    pub(super) fn read(&self, id: &HubId, wanted: Option<&str>) -> Result<Content, DatasetError> {
        let cache = self.cache.join(format!("datasets--{}", id.repo.replace('/', "--")));
        let commit = fs::read_to_string(cache.join("refs").join(&id.revision)).unwrap_or_else(|_| id.revision.clone());
        let snapshot = cache.join("snapshots").join(commit.trim());
        // The cache holds only what someone has asked for, so its one split need not be the dataset's only one.
        let split = Some(wanted.unwrap_or(DEFAULT_SPLIT));
        match folder::list(&snapshot).and_then(|files| Selection::choose(&id.to_string(), &files, split)) {
            Ok(selection) => selection.read(&snapshot),
            Err(_) if !self.offline => self.download(id, wanted, &cache),
            Err(DatasetError::NoSplit { wanted, found, .. }) => Err(id.refuse(format!(
                "HF_HUB_OFFLINE is set, and the cache has no split `{wanted}`; unset it, or pass --split with one of: {}",
                found.join(", ")
            ))),
            Err(_) => Err(id.refuse(format!(
                "HF_HUB_OFFLINE is set, and `{}` has no whole copy; unset it, or pass a file",
                self.cache.display()
            ))),
        }
    }

    fn download(&self, id: &HubId, wanted: Option<&str>, cache: &Path) -> Result<Content, DatasetError> {
        let listing = self.get(id, &format!("api/datasets/{}/revision/{}", id.repo, id.revision))?;
        let Some(Listing { sha, siblings }) =
            serde_json::from_slice(&listing).ok().filter(|l: &Listing| is_name(&l.sha))
        else {
            return Err(id.refuse("the answer is not a list of files; check HF_ENDPOINT, and any proxy"));
        };
        // These become paths in the cache, which they must not leave.
        let stays_inside = |path: &String| path.split('/').all(|part| !matches!(part, "" | ".."));
        let paths = siblings.into_iter().map(|file| file.rfilename);
        let paths: Vec<_> = paths.filter(|path| stays_inside(path) && !path.contains(['\\', ':'])).collect();
        let Selection { files, split } = Selection::choose(&id.to_string(), &paths, wanted)?;

        let mut content = Content { split, ..Content::default() };
        let mut staged = Vec::new();
        for name in files {
            let path = cache.join("snapshots").join(&sha).join(&name);
            if path.is_file() {
                content.add_file(&path)?;
                continue;
            }
            let bytes = self.get(id, &format!("datasets/{}/resolve/{sha}/{name}", id.repo))?;
            staged.push((stage(cache, &bytes), path));
            content.add(&format!("{id}/{name}"), bytes);
        }
        // Nothing is published until every file has been read, so the cache never holds a part of a split.
        content.for_each_batch(|_, _| Ok::<_, DatasetError>(()))?;
        if id.revision != sha {
            staged.push((stage(cache, sha.as_bytes()), cache.join("refs").join(&id.revision)));
        }
        if let Err(error) = staged.into_iter().try_for_each(|(file, path)| publish(file?, &path)) {
            content.warnings.push(format!("`{id}` could not be cached in `{}`: {error}", cache.display()));
        }
        Ok(content)
    }

    fn get(&self, id: &HubId, path: &str) -> Result<Vec<u8>, DatasetError> {
        let bad_endpoint = || id.refuse("HF_ENDPOINT is not a URL such as https://huggingface.co; mend or unset it");
        let mut url = Url::parse(&self.endpoint).map_err(|_| bad_endpoint())?;
        url.path_segments_mut().map_err(|()| bad_endpoint())?.pop_if_empty().extend(path.split('/'));
        let host = url.host_str().unwrap_or_default();

        let config = ureq::Agent::config_builder()
            .user_agent(concat!("testsift/", env!("CARGO_PKG_VERSION")))
            // A renamed dataset redirects within the Hub, and needs the token. The file store does not get it.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(PATIENCE));
        // A proxy cannot reach a mirror on this machine.
        let config = if matches!(host, "localhost" | "127.0.0.1" | "[::1]") { config.proxy(None) } else { config };
        let mut request = config.build().new_agent().get(url.as_str());
        let token = self.token.clone().or_else(|| fs::read_to_string(&self.token_file).ok());
        if let Some(token) = token.as_deref().map(str::trim).filter(|token| !token.is_empty()) {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request.call().map_err(|error| match error {
            // The Hub answers 401 for a dataset that does not exist, so as not to reveal private ones.
            ureq::Error::StatusCode(status @ (401 | 403 | 404)) => id.refuse(format!(
                "{host} answered {status}, and no local file has that name; check the spelling, and set HF_TOKEN if \
                 the dataset is private or gated"
            )),
            ureq::Error::StatusCode(status) => id.refuse(format!("{host} answered {status}; try again later")),
            error => id.refuse(format!("{host} cannot be reached ({error}); check the network, or pass a file")),
        })?;
        file::bounded(response.into_body().into_reader(), 0)
            .map_err(|error| id.refuse(format!("the download from {host} broke off ({error}); try again")))?
            .ok_or_else(|| file::too_large(url.path()))
    }
}

fn stage(cache: &Path, bytes: &[u8]) -> io::Result<tempfile::TempPath> {
    fs::create_dir_all(cache)?;
    // Made by `File::create_new`, so that a cache shared by a team gets the usual permissions and not private ones.
    let mut staged = tempfile::Builder::new().make_in(cache, |path| fs::File::create_new(path))?;
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged.into_temp_path())
}

fn publish(staged: tempfile::TempPath, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(staged.persist(path)?)
}
