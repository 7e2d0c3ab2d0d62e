//! Reads JSON a piece at a time, as Python writes it.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::marker::PhantomData;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use testsift_parse::{Reader, decode_text};

use crate::compression::Compression;
use crate::dataset::{standard_json, standard_json_from};
use crate::file::File;
use crate::unpack::ReadError;

const PIECE: usize = 64 << 10;
/// A document below this size is parsed in memory, which is several times as fast. Longer ones are streamed.
const SMALL: u64 = 8 << 20;

/// A file that may hold trajectories.
pub(super) struct Source<'a> {
    pub(super) file: &'a File,
    /// The most bytes that one JSON document may have.
    pub(super) limit: u64,
    /// Whether other files beside it hold its run's evaluation.
    pub(super) is_evaluated_beside: bool,
    pub(super) reader: &'a Reader,
}

impl Source<'_> {
    /// The file's text, decompressed.
    pub(super) fn open(&self) -> Result<impl BufRead, String> {
        let open = || {
            let mut stored = BufReader::new(self.file.open()?);
            let plain: Box<dyn Read> = match Compression::of(stored.fill_buf()?) {
                Some(compression) => compression.decoder(stored)?,
                None => Box::new(stored),
            };
            Ok(BufReader::with_capacity(PIECE, DecodeReaderBytesBuilder::new().utf8_passthru(true).build(plain)))
        };
        open().map_err(|error: ReadError| error.to_string())
    }

    /// Its first few kilobytes.
    pub(super) fn head(&self) -> Result<String, String> {
        let mut head = Vec::new();
        self.open()?.take(8 << 10).read_to_end(&mut head).map_err(|error| damaged(&error))?;
        Ok(String::from_utf8_lossy(&head).into_owned())
    }

    /// The whole file as one JSON object. None if it is some other JSON.
    pub(super) fn document<T: DeserializeOwned>(&self) -> Result<Option<T>, String> {
        self.document_with(PhantomData)
    }

    pub(super) fn document_with<T, S>(&self, seed: S) -> Result<Option<T>, String>
    where
        S: for<'de> DeserializeSeed<'de, Value = T>,
    {
        if self.file.size > self.limit {
            return Err(ReadError::TooLarge(self.limit).to_string());
        }
        let is_list = self.head()?.trim_start_matches('\u{feff}').trim_start().starts_with('[');
        (!is_list).then(|| self.json_with(self.open()?, seed)).transpose()
    }

    /// The one JSON document in `text`.
    pub(super) fn json<T: DeserializeOwned>(&self, text: impl BufRead) -> Result<T, String> {
        self.json_with(text, PhantomData)
    }

    fn json_with<T, S>(&self, text: impl BufRead, seed: S) -> Result<T, String>
    where
        S: for<'de> DeserializeSeed<'de, Value = T>,
    {
        let mut text = text.take(self.limit.saturating_add(1));
        let mut start = Vec::new();
        (&mut text).take(SMALL).read_to_end(&mut start).map_err(|error| damaged(&error))?;
        let read = if (start.len() as u64) < SMALL {
            parse(serde_json::Deserializer::from_str(&standard_json(&decode_text(&start).0)), seed)
        } else {
            let source: &mut dyn BufRead = &mut start.as_slice().chain(&mut text);
            let standard = StandardJson { source, piece: Cursor::default(), is_in_string: false };
            parse(serde_json::Deserializer::from_reader(BufReader::new(standard)), seed)
        };
        match text.limit() {
            0 => Err(ReadError::TooLarge(self.limit).to_string()),
            _ => read.map_err(|error| damaged(&error)),
        }
    }
}

fn parse<'de, R: serde_json::de::Read<'de>, S: DeserializeSeed<'de>>(
    mut json: serde_json::Deserializer<R>,
    seed: S,
) -> serde_json::Result<S::Value> {
    seed.deserialize(&mut json).and_then(|value| json.end().map(|()| value))
}

pub(super) fn damaged(error: &dyn fmt::Display) -> String {
    format!("it is cut short or damaged ({error}); restore it, and ingest it again")
}

/// Mends what only Python's `json` allows, such as `NaN`.
struct StandardJson<R> {
    source: R,
    piece: Cursor<String>,
    is_in_string: bool,
}

impl<R: BufRead> Read for StandardJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.fill_buf()?.is_empty() {
            let mut bytes = Vec::with_capacity(2 * PIECE);
            (&mut self.source).take(PIECE as u64).read_to_end(&mut bytes)?;
            // No character, escape or word goes on past a comma.
            self.source.read_until(b',', &mut bytes)?;
            let text = String::from_utf8_lossy(&bytes);
            self.piece = Cursor::new(standard_json_from(&text, &mut self.is_in_string).into_owned());
        }
        self.piece.read(buffer)
    }
}

/// The text of a message: a string, or a list of parts such as `{"type": "text", "text": "…"}`. Images are skipped.
#[derive(Debug, Default)]
pub(super) struct Text(pub(super) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Text {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text.to_owned()))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self, E> {
        Ok(Self(flag.to_string()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self(number.to_string()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(number.to_string()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        Ok(Self(number.to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut parts: A) -> Result<Self, A::Error> {
        while let Some(Self(part)) = parts.next_element()? {
            self.0.extend([if self.0.is_empty() { "" } else { "\n" }, &part]);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut part: A) -> Result<Self, A::Error> {
        while let Some(key) = part.next_key::<String>()? {
            if key == "text" || key == "content" {
                self = part.next_value()?;
            } else {
                part.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}

impl Text {
    /// The text, unless it is empty.
    pub(super) fn filled(self) -> Option<String> {
        Some(self.0).filter(|text| !text.is_empty())
    }

    /// The number that it spells, as tools write `12`, `12.0` or `"12"`.
    pub(super) fn number(&self) -> Option<f64> {
        self.0.parse().ok().filter(|number: &f64| number.is_finite())
    }
}
