//! Datasets on the Hugging Face Hub, through the cache that its own clients use.
//!
//! The `hf-hub` crate (1.0.0) would replace little of this module, and cost much:
//!
//! - It always links `reqwest`, `hyper` and the Xet storage client, where two requests through `ureq` are enough.
//! - It does not read `HF_HUB_OFFLINE`, `HF_DATASETS_OFFLINE` or `REQUESTS_CA_BUNDLE`, which users of the Python
//!   clients have set.
//! - It caches a commit's files but not the list of them, without which a whole split cannot be told offline from a
//!   part of one.

mod cache;
mod client;
mod id;

use std::path::{Path, PathBuf};

use bytes::Bytes;

use self::cache::Cache;
use self::client::{Client, Failure, Listing, Settings, Token};
pub(super) use self::id::HubId;
use super::card::{self, Card};
use super::folder::{self, DEFAULT_SPLIT, Selection};
use super::saved::Saved;
use super::{Content, DatasetError, file};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";

/// Where the Hub and its cache are.
pub(super) struct Hub {
    settings: Settings,
    cache: PathBuf,
    /// The variable that forbids requests, if one does.
    offline: Option<&'static str>,
}

/// The files of a split, all of which the cache is known to have.
struct Cached {
    commit: String,
    selection: Selection,
    /// No card that we have not seen could choose other files.
    is_right: bool,
}

impl Hub {
    /// Takes the variables of `huggingface_hub`, with its defaults.
    pub(super) fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Hub {
        let text = |name: &str| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let user = std::env::home_dir().unwrap_or_default();
        let path = |name: &str| text(name).map(|path| path.strip_prefix("~/").map_or((&path).into(), |p| user.join(p)));
        let is_on = |name| text(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()));
        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| user.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let token = match text("HF_TOKEN").or_else(|| text("HUGGING_FACE_HUB_TOKEN")) {
            _ if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") => Token::Forbidden,
            Some(token) => Token::Given(token),
            None => Token::InFile(path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"))),
        };
        let endpoint = text("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.to_owned());
        let authorities =
            ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"].into_iter().find_map(|name| Some((name, path(name)?)));
        // As in `huggingface_hub`, the older name counts only where the newer one is not set.
        let hub_offline = if text("HF_HUB_OFFLINE").is_some() { "HF_HUB_OFFLINE" } else { "TRANSFORMERS_OFFLINE" };
        Hub {
            settings: Settings { endpoint, token, authorities },
            cache: path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).unwrap_or_else(|| home.join("hub")),
            offline: [hub_offline, "HF_DATASETS_OFFLINE"].into_iter().find(|name| is_on(name)),
        }
    }

    /// Asks the Hub which commit the revision is now, and reads the cache without an answer only if it has to.
    pub(super) fn read(&self, id: &HubId, wanted: Option<&str>) -> Result<Content, DatasetError> {
        let cache = Cache::of(&self.cache, id);
        let cached = match (Cached::find(&cache, id, wanted), self.offline) {
            // A commit never changes.
            (Ok(Some(cached)), offline) if cached.commit == id.revision && (cached.is_right || offline.is_some()) => {
                return cached.selection.read(&cache.snapshot(&cached.commit));
            }
            (Ok(Some(cached)), Some(variable)) => return cached.read(&cache, id, &format!("{variable} is set")),
            (Err(DatasetError::NoSplit { wanted, found, .. }), Some(variable)) => {
                return Err(id.refuse(format!(
                    "{variable} is set, and the cache has no split `{wanted}`; unset it, or pass --split with one of: {}",
                    found.join(", ")
                )));
            }
            (_, Some(variable)) => {
                let cache = self.cache.display();
                return Err(id.refuse(format!(
                    "{variable} is set, and `{cache}` has no whole copy, or none that is known to be whole; unset it, \
                     or pass a file"
                )));
            }
            (cached, None) => cached.ok().flatten(),
        };
        let client = Client::new(&self.settings, id)?;
        match (client.list(cached.is_none()), cached) {
            (Ok(listing), _) => download(&client, &cache, id, &listing, wanted),
            (Err(Failure::NoAnswer(DatasetError::Hub { problem, .. })), Some(cached)) => {
                cached.read(&cache, id, &problem)
            }
            (Err(Failure::NoAnswer(error) | Failure::NoSuchRevision(error)), _) => Err(error),
        }
    }
}

impl Cached {
    /// `None` unless a listing, the numbers of the shards or the card shows that the cache has all of the files.
    fn find(cache: &Cache, id: &HubId, wanted: Option<&str>) -> Result<Option<Cached>, DatasetError> {
        let Some(commit) = cache.commit(&id.revision) else { return Ok(None) };
        let (snapshot, listing) = (cache.snapshot(&commit), cache.listing(&commit));
        let (card, has_readme) = (Card::in_folder(&snapshot)?, snapshot.join(card::FILE).is_file());
        let is_listed = listing.is_some();
        let paths = listing.map_or_else(|| folder::list(&snapshot), Ok)?;
        // The one split that someone has asked for need not be the dataset's only one.
        let wanted = if is_listed || card.is_some() { wanted } else { wanted.or(Some(DEFAULT_SPLIT)) };
        let selection = choose(id, card.as_ref(), &paths, wanted)?;
        let is_counted =
            |file: &String| folder::is_numbered_shard(file) || card.as_ref().is_some_and(|card| card.spells_out(file));
        let is_whole = is_listed || selection.files.iter().all(is_counted);
        let is_right = has_readme || is_listed && !paths.iter().any(|path| path == card::FILE);
        let is_there = selection.files.iter().all(|file| snapshot.join(file).is_file());
        Ok((is_there && is_whole).then_some(Cached { commit, selection, is_right }))
    }

    /// Reads a copy that may be out of date, and says why the Hub did not confirm it.
    fn read(self, cache: &Cache, id: &HubId, why: &str) -> Result<Content, DatasetError> {
        let mut content = self.selection.read(&cache.snapshot(&self.commit))?;
        content.warnings.push(format!(
            "`{id}` is read from the cache, at commit {}, and the Hub may have a newer one: {why}",
            self.commit
        ));
        Ok(content)
    }
}

fn choose(id: &HubId, card: Option<&Card>, paths: &[String], wanted: Option<&str>) -> Result<Selection, DatasetError> {
    match card {
        Some(card) => card.choose(&id.to_string(), paths, wanted),
        None => Selection::in_dataset(&id.to_string(), paths, wanted),
    }
}

/// Reads a split, and fetches what the cache lacks of it.
fn download(
    client: &Client<'_>,
    cache: &Cache,
    id: &HubId,
    Listing { commit, paths }: &Listing,
    wanted: Option<&str>,
) -> Result<Content, DatasetError> {
    let (snapshot, mut unwritten) = (cache.snapshot(commit), None);
    let mut put = |path: &Path, bytes: &[u8]| unwritten = cache.put(path, bytes).err().or(unwritten.take());
    // First, so that a download that stops halfway is not taken for all there is.
    put(&cache.own_listing(commit), serde_json::json!(paths).to_string().as_bytes());

    let card = if paths.iter().any(|path| path == card::FILE) && !snapshot.join(card::FILE).is_file() {
        let bytes = client.file(commit, card::FILE)?;
        put(&snapshot.join(card::FILE), &bytes);
        Card::read(&format!("{id}/{}", card::FILE), &bytes)?
    } else {
        Card::in_folder(&snapshot)?
    };
    let Selection { files, split } = choose(id, card.as_ref(), paths, wanted)?;
    let mut content = Content { split, ..Content::default() };
    for file in files {
        let (name, path) = (format!("{id}/{file}"), snapshot.join(&file));
        if path.is_file() {
            content.add_file(&path)?;
            continue;
        }
        let bytes = Bytes::from(client.file(commit, &file)?);
        // What a proxy sends in place of a file must not enter the cache.
        file::read(&name, &Saved::InMemory(bytes.clone()), |_| Ok::<_, DatasetError>(()))?;
        put(&path, &bytes);
        content.add(&name, bytes.into());
    }
    if id.revision != *commit {
        put(&cache.reference(&id.revision), commit.as_bytes());
    }
    let warning = |error| format!("`{id}` could not be cached in `{}`: {error}", cache.folder.display());
    content.warnings.extend(unwritten.map(warning));
    Ok(content)
}
