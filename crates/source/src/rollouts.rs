//! Rollouts: rows of JSON Lines or Parquet, each an attempt whose log is in a column.

mod labels;
mod outcome;
mod place;
pub(crate) mod unflagged;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use serde_json::{Map, Value};

pub use self::labels::RowLabels;
pub use self::place::RowPlace;
use crate::archive::Spooler;
use crate::attempt::{Attempt, Labels, Lists, Parts, Published};
use crate::attempt_files::{AttemptFiles, FileKind};
use crate::compression::Compression;
use crate::dataset::Saved;
use crate::error::{Result, SourceError};
use crate::file::{File, Folder, Medium};
use crate::folders::{Folders, Listing};
use crate::interner::Interner;
use crate::layout::{Layout, LayoutMatch};
use crate::search_results::{SearchResults, Unreadable};
use crate::unpack::ReadError;
use crate::{dataset, digest64, json, report};

/// How many columns an error offers.
const OFFERED: usize = 20;
const RESOLVED: &str = "resolved";
const REWARD: &str = "reward";
const RUN: &[&str] = &["run"];
const MODEL: &[&str] = &["model", "model_name_or_path"];
const INSTANCE: &[&str] = &["instance_id"];
const PATCH: &[&str] = &["model_patch"];

/// The columns of a file of rollouts. A name with dots reaches into an object: `info.test_output`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Columns {
    /// What the tests printed.
    pub log: String,
    /// The task. By default `instance_id`.
    pub instance: Option<String>,
    /// The patch. By default `model_patch`, since `patch` is mostly the dataset's own.
    pub patch: Option<String>,
    /// The run. By default `run`, or else the file's name.
    pub run: Option<String>,
    /// The model. By default `model` or `model_name_or_path`.
    pub model: Option<String>,
    /// The reward. By default `reward`.
    pub reward: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Rollouts;

impl Layout for Rollouts {
    fn name(&self) -> &'static str {
        "rollouts"
    }

    fn harness(&self) -> Option<&'static str> {
        None
    }

    fn reads(&self, _: &str) -> bool {
        false
    }

    /// Only the user can say that a file holds rollouts.
    fn find(&self, _: &Listing, _: &Folders<'_>) -> Option<LayoutMatch> {
        None
    }

    fn lists(&self, attempt: &Attempt) -> Lists {
        match report::lists(attempt) {
            Lists::Lost => Lists::Unknown,
            lists => lists,
        }
    }
}

type Cells = Map<String, Value>;

fn cell<'a>(row: &'a Cells, column: &str) -> Option<&'a Value> {
    row.get(column).or_else(|| {
        let (outer, inner) = column.split_once('.')?;
        row.get(outer)?.pointer(&format!("/{}", inner.replace('.', "/")))
    })
}

/// Whether two names are the same, whatever their case and punctuation: `Instance ID` is `instance_id`.
fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// The cell of a column that is read by default.
fn usual_cell<'a>(row: &'a Cells, column: &str) -> Option<&'a Value> {
    row.get(column).or_else(|| row.iter().find(|(name, _)| is_same_name(name, column)).map(|(_, cell)| cell))
}

fn saved(file: &File) -> Result<Saved> {
    Ok(match file.folder.medium {
        Medium::Disk => Saved::OnDisk(file.path()),
        _ => Saved::InMemory(file.stored_bytes()?.into()),
    })
}

struct Reading<'a> {
    file: &'a File,
    columns: &'a Columns,
    spooler: Spooler,
    /// Where the spooled cells are.
    folder: Arc<Folder>,
    interner: &'a Interner,
    attempts: Vec<AttemptFiles>,
    /// The columns that the user named and no row has had so far, and those of the first row.
    unseen: Vec<&'a String>,
    first_keys: Option<Vec<String>>,
    unreadable: Vec<Unreadable>,
    /// For each column with rewards or verdicts that make no sense, the warning about the first and a count.
    unfit: BTreeMap<&'a str, (String, usize)>,
}

impl Columns {
    /// Whether a column is read as something of its own, and so is no label.
    fn reads(&self, column: &str) -> bool {
        let columns = [
            (&self.run, RUN),
            (&self.model, MODEL),
            (&self.instance, INSTANCE),
            (&self.patch, PATCH),
            (&self.reward, &[REWARD]),
            (&None, &[RESOLVED, "FAIL_TO_PASS", "PASS_TO_PASS"]),
        ];
        let is_it = |(named, usual): &(&Option<String>, &[&str])| match named {
            Some(named) => named == column,
            None => usual.iter().any(|usual| is_same_name(usual, column)),
        };
        column == self.log || columns.iter().any(is_it)
    }

    /// The attempts in a file of rollouts. Logs wait in a temporary file, and not in memory.
    pub(crate) fn read(&self, file: &File, limit: u64, interner: &Interner) -> Result<SearchResults> {
        let unseen = [&self.instance, &self.patch, &self.run, &self.model, &self.reward].into_iter().flatten();
        let spooler = Spooler::new(limit).map_err(|error| SourceError::read(file.display(), error))?;
        let mut reading = Reading {
            file,
            columns: self,
            folder: Arc::new(Folder { path: file.folder.path.clone(), medium: Medium::Archive(spooler.spool()) }),
            spooler,
            interner,
            attempts: Vec::new(),
            unseen: [&self.log].into_iter().chain(unseen).collect(),
            first_keys: None,
            unreadable: Vec::new(),
            unfit: BTreeMap::new(),
        };
        if !reading.lines(limit).map_err(|error| SourceError::read(file.display(), error))? {
            dataset::for_each_record(&file.display(), &saved(file)?, |number, row| {
                reading.add(number, &row).map_err(|error| SourceError::read(file.display(), error))
            })?;
        }
        reading.finish()
    }
}

impl Reading<'_> {
    /// Reads JSON Lines, where a line that is cut or damaged costs only itself. False if the file is something else.
    fn lines(&mut self, limit: u64) -> Result<bool, ReadError> {
        let mut source = BufReader::new(self.file.open()?);
        let mut source: Box<dyn BufRead> = match Compression::of(source.fill_buf()?) {
            Some(compression) => Box::new(BufReader::new(compression.decoder(source)?)),
            None => Box::new(source),
        };
        // JSON may spell a byte of the log in six.
        let (mut line, longest) = (Vec::new(), limit.saturating_mul(6).max(1 << 26));
        for number in 1.. {
            line.clear();
            if (&mut source).take(longest).read_until(b'\n', &mut line)? == 0 {
                break;
            } else if line.len() as u64 == longest {
                return Err(ReadError::TooLarge(limit));
            }
            match json::parse(&line) {
                _ if line.trim_ascii().is_empty() => {}
                Ok(Value::Object(row)) => self.add(number, &row)?,
                _ if self.first_keys.is_none() => return Ok(false),
                _ => self.refuse(number, "the line is not a whole JSON object; mend or remove it".to_owned()),
            }
        }
        Ok(true)
    }

    fn refuse(&mut self, number: usize, reason: String) {
        self.unreadable.push(Unreadable::new(format!("{}#{number}", self.file.display()), reason));
    }

    fn add(&mut self, number: usize, row: &Cells) -> Result<(), ReadError> {
        let columns = self.columns;
        self.first_keys.get_or_insert_with(|| row.keys().take(OFFERED).cloned().collect());
        self.unseen.retain(|column| cell(row, column).is_none());
        let get = |named: &Option<String>, usual: &[&str]| match named {
            Some(column) => cell(row, column),
            None => usual.iter().find_map(|column| usual_cell(row, column)),
        };
        let label = |named, usual| match get(named, usual)? {
            Value::String(text) => Some(text.trim()).filter(|text| !text.is_empty()).map(Arc::from),
            Value::Number(number) => Some(number.to_string().into()),
            _ => None,
        };
        let log = cell(row, &columns.log).filter(|log| !log.is_null());
        if log.is_some_and(|log| !log.is_string()) {
            self.refuse(number, format!("its `{}` is not text; name the column that holds the log", columns.log));
            return Ok(());
        }
        let name = self.file.name.to_string_lossy();
        let labels = Labels {
            run: label(&columns.run, RUN).unwrap_or_else(|| place::stem(&name).into()),
            model: label(&columns.model, MODEL),
            instance_id: label(&columns.instance, INSTANCE),
            phase: None,
        };
        let mut unfit = |column, cell: &Value, expected| {
            let value: String = cell.to_string().chars().take(40).collect();
            let warning = format!("`{}#{number}`: its `{column}` is {value}, and not {expected}", self.file.display());
            self.unfit.entry(column).or_insert((warning, 0)).1 += 1;
        };
        let reward = get(&columns.reward, &[REWARD]).and_then(|cell| {
            let column = columns.reward.as_deref().unwrap_or(REWARD);
            outcome::reward(cell).map_err(|_| unfit(column, cell, "a number such as 0.5")).ok()?
        });
        let resolved = usual_cell(row, RESOLVED)
            .and_then(|cell| outcome::resolved(cell).map_err(|_| unfit(RESOLVED, cell, "true, false, 1 or 0")).ok()?);
        let published = Published { resolved, ..Published::default() }.or(Published::of_reward(reward));

        let lists = dataset::lists_in(row).map(|lists| lists.to_string());
        let name = Arc::from(OsStr::new(&format!("{name}#{number}")));
        // Stamped by content, so that rows stay unchanged when more are appended.
        let file = |member, size, stamp| File {
            folder: Arc::clone(&self.folder),
            name: Arc::clone(&name),
            size,
            stamp,
            member,
        };
        let mut spool = |text: &str| {
            let size = text.len() as u64;
            let member = self.spooler.add(size, text.as_bytes());
            let member = member.map_err(|error| ReadError::NoRoom(error.to_string()))?;
            Ok::<_, ReadError>(file(member, size, digest64([text.as_bytes()])))
        };
        let log = log.and_then(Value::as_str).filter(|log| !log.trim().is_empty()).map(&mut spool).transpose()?;
        let patch = get(&columns.patch, PATCH).and_then(Value::as_str).map(&mut spool).transpose()?;
        let lists = lists.as_deref().map(&mut spool).transpose()?;
        let mut found = AttemptFiles {
            kind: if log.is_some() { FileKind::TestOutput } else { FileKind::NoLog },
            published: Some(Arc::new(published)),
            row_labels: RowLabels::of(row, &|column| columns.reads(column)).packed(),
            ..AttemptFiles::new(Some(&Rollouts), &log.unwrap_or_else(|| file(usize::MAX, 0, 0)), labels)
        };
        self.interner.share_labels(&mut found);
        self.attempts.push(found.with(Parts::PATCH, patch.as_ref()).with(Parts::REPORT, lists.as_ref()));
        Ok(())
    }

    fn finish(self) -> Result<SearchResults> {
        let Self { file, attempts, unseen, first_keys, unreadable, unfit, .. } = self;
        let unusable = |reason| Err(SourceError::Unusable { file: file.display(), reason });
        match (first_keys, unseen.first()) {
            (None, _) => return unusable("it has no rows; export it again".to_owned()),
            (Some(keys), Some(column)) => {
                return unusable(format!("no row has the column `{column}`; choose among {}", keys.join(", ")));
            }
            _ => {}
        }
        let warnings = unfit.into_values().map(|(first, cells)| {
            let others = if cells > 1 { format!(" (nor in {} more rows)", cells - 1) } else { String::new() };
            format!("{first}{others}; such a cell counts as empty until it is mended")
        });
        Ok(SearchResults { attempts, unreadable, warnings: warnings.collect(), ..SearchResults::default() })
    }
}
