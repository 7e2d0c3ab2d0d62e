//! A command's output and exit code, out of what an agent's tool wrapped them in.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Of longer output, this many bytes are kept from each end.
const KEPT_AT_EACH_END: usize = 256 << 10;

/// What tools put where they cut output:
///
/// ```text
/// [... Observation truncated due to length ...]                              OpenHands
/// <response clipped><NOTE>Due to the max output limit, …</NOTE>              SWE-agent, OpenHands
/// [... output limited to 10000 bytes; 512 interior bytes omitted ...]        Terminus
/// ... [120 lines truncated] ...                                              Claude Code
/// …2048 tokens truncated…                                                    Codex
/// ```
static CUT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let marks = [
        r"\[\.\.\. [^\]\n]{0,80}(?:truncated|omitted)[^\]\n]{0,80}\]",
        r"<response clipped>(?:<NOTE>[^<]{0,600}</NOTE>)?",
        r"\.\.\. \[[0-9]+ [a-z]+ truncated\] \.\.\.",
        r"…[0-9]+ [a-z]+ truncated…",
    ];
    Regex::new(&marks.join("|")).ok()
});

/// What an agent was shown of a command.
#[derive(Debug, PartialEq)]
pub(super) struct Observation {
    /// Between two pieces, some output was cut out.
    pub(super) pieces: Vec<String>,
    pub(super) exit_code: Option<i32>,
}

impl Observation {
    pub(super) fn of(text: &str) -> Self {
        let unwrapped = in_tags(text).or_else(|| in_json(text)).or_else(|| cut_by_inspect(text));
        let (pieces, exit_code) = unwrapped.unwrap_or_else(|| (vec![text.to_owned()], stated_exit_code(text)));
        let pieces = pieces.iter().flat_map(|piece| CUT.iter().flat_map(|cut| cut.split(piece)));
        Self { pieces: pieces.flat_map(ends).map(str::to_owned).collect(), exit_code }
    }
}

fn ends(piece: &str) -> Vec<&str> {
    match piece.len().checked_sub(KEPT_AT_EACH_END).filter(|&tail| tail > KEPT_AT_EACH_END) {
        Some(tail) => {
            vec![&piece[..piece.floor_char_boundary(KEPT_AT_EACH_END)], &piece[piece.ceil_char_boundary(tail)..]]
        }
        None => vec![piece],
    }
}

/// Reads mini-swe-agent's tags. Long output has `<output_head>` and `<output_tail>` instead:
///
/// ```text
/// <returncode>1</returncode>
/// <output>
/// 1 failed in 0.12s
/// </output>
/// ```
fn in_tags(text: &str) -> Option<(Vec<String>, Option<i32>)> {
    let start = text.trim_start();
    (start.starts_with("<returncode>") || start.starts_with("<exception>")).then_some(())?;
    let (code, rest) = text.split_once("<returncode>")?.1.split_once("</returncode>")?;
    let inside = |tag: &str| {
        let inner = rest.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0;
        Some(inner.strip_prefix('\n').unwrap_or(inner).to_owned())
    };
    // The template ends the head with a newline of its own, wherever the cut fell.
    let head = || inside("output_head").map(|head| head.strip_suffix('\n').unwrap_or(&head).to_owned());
    let pieces = match rest.trim_start().starts_with("<output>") {
        true => vec![inside("output")?],
        false => vec![head()?, inside("output_tail")?],
    };
    Some((pieces, exit_code(code.trim().parse().ok())))
}

/// Reads mini-swe-agent's `{"returncode": 1, "output": "…"}`, and Codex's `{"output": "…", "metadata": {"exit_code": 1}}`.
fn in_json(text: &str) -> Option<(Vec<String>, Option<i32>)> {
    let object: Value = serde_json::from_str(Some(text).filter(|text| text.trim_start().starts_with('{'))?).ok()?;
    let code = object["returncode"].as_i64().or(object["metadata"]["exit_code"].as_i64())?;
    let pieces = ["output", "output_head", "output_tail"].iter().filter_map(|key| object[key].as_str());
    Some((pieces.map(str::to_owned).collect(), exit_code(Some(code))))
}

/// Inspect keeps as many bytes from the start as from the end, and marks no place between them.
fn cut_by_inspect(text: &str) -> Option<(Vec<String>, Option<i32>)> {
    text.trim_start().starts_with("The output of your call to ").then_some(())?;
    let kept = text.split_once("<START_TOOL_OUTPUT>\n")?.1.rsplit_once("\n<END_TOOL_OUTPUT>")?.0;
    let (head, tail) = kept.split_at(kept.floor_char_boundary(kept.len() / 2));
    Some((vec![head.to_owned(), tail.to_owned()], None))
}

/// Reads `Exit code 1` from Claude Code's first line, or Codex's `Exit code: 1` and `Process exited with code 1` above its
/// `Output:`. Agents echo such words too, so they count nowhere else.
fn stated_exit_code(text: &str) -> Option<i32> {
    let header = text.split_once("\nOutput:\n").map(|(header, _)| header).filter(|header| header.contains("Wall time"));
    let of_codex =
        |line: &str| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "))?.parse().ok();
    let of_claude = || text.lines().next()?.strip_prefix("Exit code ")?.parse().ok();
    header.and_then(|header| header.lines().find_map(of_codex)).or_else(of_claude)
}

/// Tools write -1 for a command that they stopped waiting for.
pub(super) fn exit_code(recorded: Option<i64>) -> Option<i32> {
    recorded.filter(|&code| code != -1)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Vec<String>, Option<i32>) {
        let observation = Observation::of(text);
        (observation.pieces, observation.exit_code)
    }

    #[test]
    fn each_wrapping_gives_the_output_with_its_cuts() {
        let pieces = |pieces: &[&str]| pieces.iter().map(|&piece| piece.to_owned()).collect::<Vec<_>>();
        assert_eq!(
            read("<returncode>1</returncode>\n<output>\na </output>\n</output>"),
            (pieces(&["a </output>\n"]), Some(1))
        );
        let cut = "<returncode>0</returncode>\n<warning>w</warning><output_head>\na\n</output_head>\n<output_tail>\nb</output_tail>";
        assert_eq!(read(cut), (pieces(&["a", "b"]), Some(0)));
        assert_eq!(read(r#"{"returncode": -1, "output_head": "a", "output_tail": "b"}"#), (pieces(&["a", "b"]), None));
        assert_eq!(read("a[... Observation truncated due to length ...]b"), (pieces(&["a", "b"]), None));
        assert_eq!(read("Exit code 2\nno"), (pieces(&["Exit code 2\nno"]), Some(2)));
        assert_eq!(read("Exit code: 2\n").1, None);
        assert_eq!(read(&"x".repeat(3 * KEPT_AT_EACH_END)).0.concat().len(), 2 * KEPT_AT_EACH_END);
    }
}
