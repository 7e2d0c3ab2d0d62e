//! `parse_log_doctest`, for the XML report of the C++ library of that name.

use std::ops::Range;

use xml::attribute::OwnedAttribute;
use xml::common::Position;
use xml::reader::{ParserConfig, XmlEvent};

use super::Raises;
use super::python::lines;
use super::statuses::{FAILED, PASSED, Statuses};

const END: &str = "</doctest>";
/// No real report is nested deeper, and the XML reader's work on an element grows with its depth.
const MAX_DEPTH: usize = 256;

struct SubCase {
    name: String,
    row: usize,
    failed: bool,
}

/// An element that has not closed yet.
enum Open {
    TestCase { index: usize },
    SubCase { index: usize, failures_before: usize },
    Other,
}

/// Reads the first report. Only subcases have a status, and one fails if any expression inside it does.
///
/// ```text
/// <TestCase name="cart"><SubCase name="adds"><Expression success="true">
/// ```
pub(super) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    let Some(start) = text.find("<doctest") else { return Ok(()) };
    let report = &text[start..start + text[start..].find(END).ok_or(Raises)? + END.len()];
    let mut reader = ParserConfig::new().allow_multiple_root_elements(false).create_reader(report.as_bytes());
    let (mut cases, mut subcases) = (Vec::<(String, Range<usize>)>::new(), Vec::<SubCase>::new());
    let (mut open, mut failures) = (Vec::new(), 0);
    loop {
        match reader.next().map_err(|_| Raises)? {
            XmlEvent::StartElement { .. } if open.len() == MAX_DEPTH => return Err(Raises),
            XmlEvent::StartElement { name, attributes, .. } => {
                let title = || attribute(&attributes, "name").unwrap_or("None").replace(['\t', '\n', '\r'], " ");
                open.push(match name.local_name.as_str() {
                    _ if name.namespace.is_some() => Open::Other,
                    "TestCase" => {
                        cases.push((title(), subcases.len()..subcases.len()));
                        Open::TestCase { index: cases.len() - 1 }
                    }
                    "SubCase" => {
                        subcases.push(SubCase { name: title(), row: reader.position().row as usize, failed: false });
                        Open::SubCase { index: subcases.len() - 1, failures_before: failures }
                    }
                    tag => {
                        failures +=
                            usize::from(tag == "Expression" && attribute(&attributes, "success") != Some("true"));
                        Open::Other
                    }
                });
            }
            XmlEvent::EndElement { .. } => match open.pop() {
                Some(Open::TestCase { index }) => cases[index].1.end = subcases.len(),
                Some(Open::SubCase { index, failures_before }) => subcases[index].failed = failures > failures_before,
                _ => {}
            },
            XmlEvent::EndDocument => break,
            _ => {}
        }
    }
    let rows: Vec<_> = lines(report).map(|(offset, _)| start + offset).collect();
    for (case, range) in cases {
        for SubCase { name, row, failed } in &subcases[range] {
            let offset = rows.get(*row).copied().unwrap_or(start);
            map.set_joined([&*case, name], " > ", if *failed { FAILED } else { PASSED }, offset)?;
        }
    }
    Ok(())
}

fn attribute<'x>(attributes: &'x [OwnedAttribute], key: &str) -> Option<&'x str> {
    let found = attributes.iter().find(|found| found.name.prefix.is_none() && found.name.local_name == key)?;
    Some(&found.value)
}
