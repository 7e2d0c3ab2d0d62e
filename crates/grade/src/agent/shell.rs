//! Splits a command line into the programs that it runs. It expands nothing, and never fails.

/// One program with its arguments: `pytest -x` or `tail -5` in `cd app && pytest -x 2>&1 | tail -5`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct SimpleCommand {
    /// Without their quotes.
    pub(crate) words: Vec<String>,
    /// The files that its output is sent to.
    pub(crate) writes: Vec<String>,
    /// The text of its here-document.
    pub(crate) input: String,
}

/// What the next word is.
#[derive(Default, PartialEq)]
enum Next {
    #[default]
    Argument,
    WrittenFile,
    Delimiter,
}

#[derive(Default)]
struct Splitter {
    commands: Vec<SimpleCommand>,
    current: SimpleCommand,
    word: Option<String>,
    next: Next,
    /// The here-documents that begin on the next line, each with the place of its command.
    delimiters: Vec<(usize, String)>,
}

pub(crate) fn split(line: &str) -> Vec<SimpleCommand> {
    let mut splitter = Splitter::default();
    let mut rest = line;
    while let Some(c) = rest.chars().next() {
        rest = splitter.take(c, &rest[c.len_utf8()..]);
    }
    splitter.end_command();
    splitter.commands.retain(|command| *command != SimpleCommand::default());
    splitter.commands
}

impl Splitter {
    /// Takes `c` and whatever of `rest` belongs to it, and gives what is left.
    fn take<'a>(&mut self, c: char, rest: &'a str) -> &'a str {
        match c {
            '\'' => {
                let (quoted, rest) = rest.split_once('\'').unwrap_or((rest, ""));
                self.word.get_or_insert_default().push_str(quoted);
                return rest;
            }
            '"' => return self.double_quoted(rest),
            '\\' => {
                let mut chars = rest.chars();
                if let Some(escaped) = chars.next().filter(|&escaped| escaped != '\n') {
                    self.word.get_or_insert_default().push(escaped);
                }
                return chars.as_str();
            }
            '#' if self.word.is_none() => return &rest[rest.find('\n').unwrap_or(rest.len())..],
            '>' => {
                // The `2` of `2>&1` is no argument.
                self.word.take_if(|word| word == "1" || word == "2");
                self.end_word();
                self.next = Next::WrittenFile;
                return rest.trim_start_matches(['>', '&', '|']);
            }
            '<' => {
                self.end_word();
                if rest.starts_with('<') && !rest.starts_with("<<") {
                    self.next = Next::Delimiter;
                }
                return rest.trim_start_matches(['<', '-']);
            }
            '\n' => {
                self.end_command();
                return self.here_documents(rest);
            }
            '&' if rest.starts_with('>') => self.end_word(),
            ';' | '&' | '|' | '(' | ')' | '`' => self.end_command(),
            _ if c.is_whitespace() => self.end_word(),
            _ => self.word.get_or_insert_default().push(c),
        }
        rest
    }

    fn double_quoted<'a>(&mut self, text: &'a str) -> &'a str {
        let word = self.word.get_or_insert_default();
        let mut chars = text.chars();
        while let Some(c) = chars.next().filter(|&c| c != '"') {
            let is_escape = c == '\\' && chars.as_str().starts_with(['"', '\\', '$']);
            word.extend(if is_escape { chars.next() } else { Some(c) });
        }
        chars.as_str()
    }

    fn here_documents<'a>(&mut self, mut rest: &'a str) -> &'a str {
        for (place, delimiter) in std::mem::take(&mut self.delimiters) {
            while !rest.is_empty() {
                let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
                rest = after;
                if line.trim() == delimiter {
                    break;
                }
                self.commands[place].input.extend([line, "\n"]);
            }
        }
        rest
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match std::mem::take(&mut self.next) {
            Next::Argument => self.current.words.push(word),
            Next::WrittenFile if ["1", "2", "/dev/null"].contains(&word.as_str()) => {}
            Next::WrittenFile => self.current.writes.push(word),
            Next::Delimiter => self.delimiters.push((self.commands.len(), word)),
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.next = Next::Argument;
        self.commands.push(std::mem::take(&mut self.current));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        split(line).iter().map(|command| command.words.join("·")).collect()
    }

    #[test]
    fn lists_pipes_and_quotes() {
        let line = "cd 'my app' && X=1 pytest -k \"a or \\\"b\\\"\" \\\n t.py 2>&1|tail -5 # pytest\n(make)";
        assert_eq!(words(line), ["cd·my app", "X=1·pytest·-k·a or \"b\"·t.py", "tail·-5", "make"]);
        assert_eq!(words("echo 'a; pytest"), ["echo·a; pytest"]);
    }

    #[test]
    fn a_here_document_is_input_and_runs_nothing() {
        let commands = split("cat <<-'EOF' > run.py && ls\npytest it's\n\tEOF\npython run.py &> out.txt");
        assert_eq!((&*commands[0].input, &*commands[0].writes[0]), ("pytest it's\n", "run.py"));
        assert_eq!(commands[1..].iter().map(|it| it.words.join(" ")).collect::<Vec<_>>(), ["ls", "python run.py"]);
        assert_eq!(commands[2].writes, ["out.txt"]);
    }
}
