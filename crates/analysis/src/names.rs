//! Sets of names, one for each instance.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use testsift_query::Session;

use crate::Result;

/// The answer to a query with the columns `instance_id` and `name`.
pub(crate) struct NamesByInstance(HashMap<String, HashSet<String>>);

impl NamesByInstance {
    pub(crate) fn of(session: &Session, sql: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Row {
            instance_id: Option<String>,
            name: String,
        }
        let mut names = HashMap::<_, HashSet<_>>::new();
        for row in session.sql(sql)?.rows() {
            let Row { instance_id, name } = row?;
            names.entry(instance_id.unwrap_or_default()).or_default().insert(name);
        }
        Ok(Self(names))
    }

    pub(crate) fn has(&self, instance_id: &str, name: &str) -> bool {
        self.0.get(instance_id).is_some_and(|names| names.contains(name))
    }

    pub(crate) fn any_of(&self, instance_id: &str) -> Option<&str> {
        self.0.get(instance_id)?.iter().next().map(String::as_str)
    }
}
