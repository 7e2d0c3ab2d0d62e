//! Signatures that can be sent on.

use std::collections::HashMap;

use serde::Deserialize;
use testsift_parse::Raised;
use testsift_query::Session;

use super::is_one_of;
use crate::Result;
use crate::secrets::mask;

/// One failure of each signature.
const SAMPLES: &str = "
    SELECT
        signature,
        first_value(exception ORDER BY slot, line) AS exception,
        first_value(message ORDER BY slot, line) AS message,
        first_value(source ORDER BY slot, line) AS source
    FROM stored.failures WHERE {chosen} GROUP BY signature";

#[derive(Deserialize)]
struct Sample {
    signature: String,
    exception: Option<String>,
    message: Option<String>,
    source: Option<String>,
}

/// These signatures with their tokens and keys masked.
///
/// A signature is cut short and has lost its numbers, so that a secret in it may not be recognised. It is therefore
/// made again from the masked text of one of its failures.
pub fn masked_signatures(session: &Session, signatures: &[&str]) -> Result<Vec<String>> {
    let chosen = is_one_of("signature", signatures.iter().copied());
    let samples = session.rows::<Sample>(&SAMPLES.replace("{chosen}", &chosen), &[])?;
    let remade: HashMap<_, _> = samples.iter().filter_map(|it| Some((&*it.signature, it.remade()?))).collect();
    Ok(signatures.iter().map(|&old| mask(remade.get(old).map_or(old, String::as_str)).into_owned()).collect())
}

impl Sample {
    /// The signature, if the text that it was made from holds a secret.
    fn remade(&self) -> Option<String> {
        let exception = self.exception.as_deref();
        let at_source = format!("{} at: ", exception.unwrap_or("failure"));
        let (mut signature, exception, text) = if self.signature.starts_with(&at_source) {
            (at_source, None, self.source.as_deref()?)
        } else {
            (String::new(), exception, self.message.as_deref()?)
        };
        let masked = Some(mask(text)).filter(|masked| masked != text)?;
        let mut raised = Raised::default();
        raised.exception = exception;
        raised.message = Some(&masked);
        testsift_grade::signature(&raised, &mut signature);
        Some(signature)
    }
}
