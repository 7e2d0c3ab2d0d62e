//! Messages that pytest cut at the terminal's edge.

use super::CUT;
use crate::Examined;

/// Gives each cut message its longest form in the same log, unless it could go on in two ways. One fault is cut at
/// another place for each length of a test's id:
///
/// ```text
/// FAILED t.py::test_total_of_an_empty_cart - NameError: na...
/// FAILED t.py::test_total - NameError: name 'tax' is not d...
/// ```
pub(crate) fn complete_cut_messages(failures: &mut [Examined<'_>]) {
    if !failures.iter().any(|failure| failure.raised.message.is_some_and(|message| message.ends_with(CUT))) {
        return;
    }
    let mut forms: Vec<_> = failures.iter().filter_map(form).collect();
    forms.sort_unstable();
    forms.dedup_by_key(|(class, stem, _)| (*class, *stem));
    let goes_on = |at: usize, class, stem| forms.get(at).is_some_and(|it| it.0 == class && it.1.starts_with(stem));
    // For each form, the first from there on that no other continues.
    let mut ends = vec![0; forms.len()];
    for (at, &(class, stem, _)) in forms.iter().enumerate().rev() {
        ends[at] = if goes_on(at + 1, class, stem) { ends[at + 1] } else { at };
    }
    for failure in failures {
        let Some((class, stem, _)) = form(failure).filter(|(_, stem, message)| stem != message) else { continue };
        let Some(&end) = ends.get(forms.partition_point(|it| (it.0, it.1) < (class, stem))) else { continue };
        failure.longer_message = (!goes_on(end + 1, class, stem)).then_some(forms[end].2);
    }
}

/// A failure's class, its message without the dots, and its message.
fn form<'a>(failure: &Examined<'a>) -> Option<(&'a str, &'a str, &'a str)> {
    let message = failure.raised.message?;
    Some((failure.raised.exception?, message.strip_suffix(CUT).unwrap_or(message), message))
}
