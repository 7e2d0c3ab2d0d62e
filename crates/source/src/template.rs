//! The user's own layout, as in `{instance}/{phase}_{n}.log`.

mod guess;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub(crate) use self::guess::guess;
use crate::attempt::Phase;
use crate::attempt_files::AttemptFiles;
use crate::file::File;
use crate::layout::names::{folder_name, leading_instance, run_name};

/// How many ways to divide one path are tried. Only a template of many vague fields comes near it.
const MOST_TRIES: usize = 100_000;

/// A pattern for the end of a log's path, whose fields give its labels.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Template {
    text: String,
    pieces: Vec<Piece>,
    /// How many folders it names.
    folder_count: u8,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Piece {
    Literal(String),
    /// `*` has an empty name.
    Field(String),
}

/// Each field's name with the text that it matched.
type Fields<'a> = Vec<(&'a str, &'a str)>;

fn phase_named(word: &str) -> Option<Phase> {
    match word.to_ascii_lowercase().as_str() {
        "before" | "pre" | "baseline" => Some(Phase::Baseline),
        "after" | "post" | "gold" => Some(Phase::Gold),
        "candidate" => Some(Phase::Candidate),
        _ => None,
    }
}

fn field<'a>(fields: &Fields<'a>, name: &str) -> Option<&'a str> {
    fields.iter().find(|(its, _)| *its == name).map(|(_, text)| *text)
}

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse =
            |why: &str| format!("`{text}` is not a layout: {why}; write it as {{instance}}/{{phase}}_{{n}}.log");
        let path = text.trim().replace('\\', "/");
        let mut rest = path.trim_start_matches("./").trim_start_matches("**/").trim_start_matches('/');
        let folder_count = u8::try_from(rest.matches('/').count()).map_err(|_| refuse("it has too many folders"))?;
        if rest.is_empty() || rest.ends_with('/') {
            return Err(refuse("it must end in the name of a log"));
        }
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let (piece, after) = match (rest.strip_prefix('{'), rest.strip_prefix('*')) {
                (Some(open), _) => {
                    let closed = open.split_once('}').filter(|(name, _)| !name.contains(['{', '/']));
                    let (name, after) = closed.ok_or_else(|| refuse("a `{` is not closed"))?;
                    let name = name.trim().to_ascii_lowercase();
                    (Piece::Field(if name == "instance_id" { "instance".to_owned() } else { name }), after)
                }
                (_, Some(after)) => (Piece::Field(String::new()), after),
                _ => {
                    let (literal, after) = rest.split_at(rest.find(['{', '*']).unwrap_or(rest.len()));
                    (Piece::Literal(literal.to_owned()), after)
                }
            };
            match (pieces.last(), &piece) {
                (_, Piece::Literal(literal)) if literal.contains('}') => return Err(refuse("a `}` has no `{`")),
                (Some(Piece::Field(a)), Piece::Field(b)) if a != "phase" && b != "phase" => {
                    return Err(refuse("two fields have nothing between them"));
                }
                _ => pieces.push(piece),
            }
            rest = after;
        }
        Ok(Self { text: text.to_owned(), pieces, folder_count })
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Template {
    /// Whether a file of this name could match, whatever its folder.
    pub(crate) fn may_match(&self, name: &str) -> bool {
        let Some(Piece::Literal(last)) = self.pieces.last() else { return true };
        let ending = last.rsplit('/').next().unwrap_or(last);
        name.ends_with(ending) || crate::compression::plain_name(name).ends_with(ending)
    }

    /// The end of a file's path with its name compressed or not, whichever matches.
    fn with_fields<T>(&self, file: &File, read: impl Fn(&Fields<'_>) -> T) -> Option<T> {
        let folders = (0..self.folder_count.into())
            .rev()
            .map(|levels| Some(format!("{}/", folder_name(&file.folder.path, levels)?)));
        let folders: String = folders.collect::<Option<_>>()?;
        [file.plain_name(), file.name.to_string_lossy()]
            .iter()
            .find_map(|name| self.fields(&format!("{folders}{name}")).map(|fields| read(&fields)))
    }

    pub(crate) fn matches(&self, file: &File) -> bool {
        self.with_fields(file, |_| ()).is_some()
    }

    /// Puts the labels in an attempt's path in place of its own, and says whether the path matched.
    pub(crate) fn label(&self, found: &mut AttemptFiles) -> bool {
        let (above, is_loose) = (run_name(&found.file.folder.path, self.folder_count.into()), found.layout.is_none());
        let labelled = self.with_fields(&found.file, |fields| {
            let (mut labels, given) = (found.labels.clone(), |name| field(fields, name).map(Arc::from));
            if let Some(phase) = field(fields, "phase").and_then(phase_named) {
                labels = if phase == Phase::Candidate { labels } else { labels.in_phase(phase) };
                labels.phase = Some(phase);
            }
            labels.run = given("run").unwrap_or_else(|| Arc::clone(&above));
            labels.model = given("model").or(labels.model);
            labels.instance_id = given("instance").or(labels.instance_id);
            labels
        });
        let Some(labels) = labelled else { return false };
        found.set_labels(labels);
        // Reruns may print the very same, and differ only in a folder that the template ignores.
        found.naming_folders = if is_loose { self.folder_count } else { found.naming_folders.max(self.folder_count) };
        true
    }

    /// Earlier fields take as much as they can, unless another division makes the instance an `owner__repo-123`.
    fn fields<'a>(&'a self, path: &'a str) -> Option<Fields<'a>> {
        let is_id = |fields: &Fields<'_>| field(fields, "instance").is_none_or(|id| leading_instance(id) == Some(id));
        let (mut first, mut tries) = (None, MOST_TRIES);
        let mut open = vec![(&self.pieces[..], path, Fields::new())];
        while let Some((pieces, rest, fields)) = open.pop().filter(|_| tries > 0) {
            tries -= 1;
            match pieces.split_first() {
                None if rest.is_empty() && is_id(&fields) => return Some(fields),
                None if rest.is_empty() => _ = first.get_or_insert(fields),
                None => {}
                Some((Piece::Literal(literal), later)) => {
                    open.extend(rest.strip_prefix(literal.as_str()).map(|rest| (later, rest, fields)));
                }
                Some((Piece::Field(name), later)) => {
                    let room = rest.find('/').unwrap_or(rest.len());
                    let ends = (usize::from(!name.is_empty())..=room).filter(|&end| rest.is_char_boundary(end));
                    for (text, after) in ends.map(|end| rest.split_at(end)) {
                        let goes_on = match later.first() {
                            Some(Piece::Literal(next)) => after.starts_with(next.as_str()),
                            next => next.is_some() || after.is_empty(),
                        };
                        if goes_on && fits(name, text, after, &fields) {
                            open.push((later, after, [&fields[..], &[(name.as_str(), text)]].concat()));
                        }
                    }
                }
            }
        }
        first
    }
}

fn fits(name: &str, text: &str, after: &str, earlier: &Fields<'_>) -> bool {
    // The two underscores in `owner__repo-123` are not a separator and the start of a field.
    let splits_underscores = text.ends_with('_') && after.starts_with('_');
    let is_label = ["run", "model", "instance", "phase"].contains(&name);
    !splits_underscores
        && (name != "phase" || phase_named(text).is_some())
        && (!is_label || field(earlier, name).is_none_or(|before| before == text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(template: &str, path: &str) -> Option<String> {
        let template: Template = template.parse().unwrap();
        let fields = template.fields(path)?;
        Some(fields.iter().map(|(name, text)| format!("{name}={text}")).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_separator_may_also_be_inside_a_field() {
        let id = "instance=a_b__c.js-12";
        assert_eq!(
            fields("{instance}_{phase}_{n}.log", "a_b__c.js-12_Pre_1_b.log").unwrap(),
            format!("{id} phase=Pre n=1_b")
        );
        assert_eq!(fields("{instance}.{model}.log", "a_b__c.js-12.m-3.5.log").unwrap(), format!("{id} model=m-3.5"));
        assert_eq!(fields("{model}_{instance}.log", "m_4_a__c-12.log").unwrap(), "model=m_4 instance=a__c-12");
        assert_eq!(fields("{instance}/{phase}{n}.log", "task/after2.log").unwrap(), "instance=task phase=after n=2");
    }

    #[test]
    fn a_path_that_does_not_fit_has_no_fields() {
        assert_eq!(fields("{instance}/{phase}_{n}.log", "task/build_1.log"), None);
        assert_eq!(fields("{instance}/{instance}.log", "task/other.log"), None);
        assert_eq!(fields("{instance}.log", "task.txt"), None);
    }

    #[test]
    fn a_template_that_cannot_be_meant_is_refused() {
        for (text, why) in [("{run/a.log", "not closed"), ("{run}{n}.log", "nothing between"), ("{run}/", "must end")] {
            assert!(text.parse::<Template>().unwrap_err().contains(why), "{text}");
        }
    }
}
