//! Links, which differ between the file and the viewer only in how they start.

use std::collections::HashSet;
use std::fmt;

/// A path and a query, or in the file a `#` and the same query.
#[derive(Debug, Clone)]
pub(crate) struct Address {
    path: String,
    pairs: Vec<(String, String)>,
}

impl Address {
    /// Reads a query. Keys with no value, as a form sends them, are dropped.
    pub(crate) fn new(path: &str, query: &str) -> Self {
        let pairs = form_urlencoded::parse(query.as_bytes()).into_owned().filter(|(_, value)| !value.is_empty());
        Self { path: path.to_owned(), pairs: pairs.collect() }
    }

    /// What comes before the query.
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// Each key and value.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(key, value)| (&**key, &**value))
    }

    /// The values of a key.
    pub(crate) fn all(&self, key: &str) -> Vec<&str> {
        self.pairs().filter(|pair| pair.0 == key).map(|(_, value)| value).collect()
    }

    /// The first value of a key.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.pairs().find(|pair| pair.0 == key).map(|(_, value)| value)
    }

    /// The same with this as a key's only value. An empty one removes the key.
    #[must_use]
    pub(crate) fn with(&self, key: impl AsRef<str>, value: impl ToString) -> Self {
        let value = value.to_string();
        let others = self.keeping(|pair| pair.0 != key.as_ref());
        if value.is_empty() { others } else { others.and(key.as_ref(), &value) }
    }

    /// The same with one more value of a key, unless it has that one.
    #[must_use]
    pub(crate) fn and(&self, key: &str, value: &str) -> Self {
        let mut next = self.without(key, value);
        next.pairs.push((key.to_owned(), value.to_owned()));
        next
    }

    /// The same without one value of a key.
    #[must_use]
    pub(crate) fn without(&self, key: &str, value: &str) -> Self {
        self.keeping(|pair| (&*pair.0, &*pair.1) != (key, value))
    }

    /// The same with no other keys than these.
    #[must_use]
    pub(crate) fn only(&self, keys: &[&str]) -> Self {
        self.keeping(|pair| keys.contains(&&*pair.0))
    }

    /// The same with only the keys and values that `keeps` accepts.
    pub(crate) fn keeping(&self, keeps: impl Fn(&&(String, String)) -> bool) -> Self {
        Self { path: self.path.clone(), pairs: self.pairs.iter().filter(keeps).cloned().collect() }
    }

    /// The same query at another path.
    #[must_use]
    pub(crate) fn at(&self, path: impl AsRef<str>) -> Self {
        Self { path: path.as_ref().to_owned(), pairs: self.pairs.clone() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.pairs).finish();
        let is_parted = !query.is_empty() && !matches!(&*self.path, "" | "#");
        write!(f, "{}{}{query}", self.path, if is_parted { "?" } else { "" })
    }
}

/// Where a section's counts lead.
#[derive(Debug, Clone)]
pub(crate) struct Links<'a> {
    /// The list of all the attempts that the section is about.
    pub(crate) attempts: Address,
    /// The ids that the file has. None in the viewer, which has them all.
    held: Option<HashSet<&'a str>>,
}

impl<'a> Links<'a> {
    /// For a section of the viewer, about the attempts that the query of `scope` chooses.
    pub(crate) fn served(scope: &Address) -> Self {
        Self { attempts: scope.at("/attempts"), held: None }
    }

    pub(crate) fn in_file(held: HashSet<&'a str>) -> Self {
        Self { attempts: Address::new("#", ""), held: Some(held) }
    }

    pub(crate) fn is_served(&self) -> bool {
        self.held.is_none()
    }

    /// The list of those attempts that a value of `show` chooses.
    pub(crate) fn showing(&self, show: &str) -> Address {
        self.attempts.and("show", show)
    }

    /// Another page of the viewer about the same attempts, or else a section of the file.
    pub(crate) fn page(&self, page: &str, section: &str) -> Address {
        self.attempts.at(if self.is_served() { format!("/{page}") } else { format!("#{section}") })
    }

    /// An attempt, if it is there.
    pub(crate) fn attempt(&self, id: impl AsRef<str>) -> Option<String> {
        let id = id.as_ref();
        match &self.held {
            None => Some(format!("/attempt/{id}")),
            Some(held) => held.contains(id).then(|| self.attempts.with("attempt", id).to_string()),
        }
    }

    /// A task, which in the file is its row of the grid.
    pub(crate) fn task(&self, instance: impl ToString) -> Address {
        Address::new(if self.is_served() { "/task" } else { "#" }, "").with("instance", instance)
    }

    /// A chart as a file, which only the viewer makes.
    pub(crate) fn figure(&self, name: impl AsRef<str>) -> Option<Address> {
        self.is_served().then(|| self.attempts.at(format!("/figure/{}.svg", name.as_ref())))
    }
}
