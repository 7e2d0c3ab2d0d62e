//! What an agent's tool is, by its name. An editor too may have an argument called `command`.

use serde_json::Value;

/// The shell's other names, besides those with the word `bash`, `shell` or `terminal`.
const SHELLS: [&str; 9] =
    ["exec", "exec_command", "execute", "execute_command", "run", "run_cmd", "run_command", "sh", "write_stdin"];
/// The arguments that hold a command line.
const COMMAND_LINES: [&str; 7] = ["command", "cmd", "keystrokes", "CommandLine", "commands", "input", "chars"];
/// The arguments that name a file.
const PATHS: [&str; 6] = ["path", "file_path", "filePath", "file", "target_file", "filename"];
/// Words in the names of tools that run code, or that start another agent.
const RUN_CODE: [&str; 11] =
    ["agent", "delegate", "exec", "execute", "ipython", "pytest", "python", "run", "subagent", "test", "tests"];
const FINISHES: [&str; 5] = ["attempt_completion", "finish", "mark_task_complete", "submit", "task_done"];

/// A call of a tool.
#[derive(Debug, PartialEq)]
pub(super) enum Call {
    /// This command line. An empty one only waits for more of the last command's output.
    Shell(String),
    /// The agent says that it is done.
    Finish,
    /// It runs code that no command line shows.
    Code,
    Other,
}

impl Call {
    pub(super) fn of(tool: &str, arguments: &Value) -> Self {
        let tool = tool.to_lowercase();
        let has_word = |words: &[&str]| tool.split(['_', '-', '.']).any(|word| words.contains(&word));
        let is_shell = has_word(&["bash", "shell", "terminal"]) || SHELLS.contains(&tool.as_str());
        match COMMAND_LINES.iter().find_map(|key| command_line(&arguments[key], key)) {
            line if is_shell && (line.is_some() || !has_word(&RUN_CODE)) => Self::Shell(line.unwrap_or_default()),
            _ if FINISHES.contains(&tool.as_str()) => Self::Finish,
            _ if has_word(&RUN_CODE) || tool == "task" => Self::Code,
            _ => Self::Other,
        }
    }
}

/// `"pytest -x"`, or its words as in `["bash", "-lc", "pytest -x"]`.
fn command_line(argument: &Value, key: &str) -> Option<String> {
    let Some(words) = argument.as_array() else { return argument.as_str().map(str::to_owned) };
    let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
    match words[..] {
        _ if key == "commands" => Some(words.join("\n")),
        [_, "-c" | "-lc", line] => Some(line.to_owned()),
        _ => shlex::try_join(words).ok(),
    }
}

/// The file that a call names, and the text of its other arguments.
pub(super) fn path_and_text(arguments: &Value) -> (Option<String>, String) {
    fn add(value: &Value, text: &mut String) {
        match value {
            Value::String(string) => text.extend([string, "\n"]),
            Value::Array(values) => values.iter().for_each(|value| add(value, text)),
            Value::Object(values) => {
                values.iter().filter(|(key, _)| !PATHS.contains(&key.as_str())).for_each(|(_, value)| add(value, text));
            }
            _ => {}
        }
    }
    let mut text = String::new();
    add(arguments, &mut text);
    (PATHS.iter().find_map(|key| arguments[key].as_str()).map(str::to_owned), text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shell_is_told_by_its_name_and_not_by_its_arguments() {
        let shell = |line: &str| Call::Shell(line.to_owned());
        assert_eq!(Call::of("Bash", &json!({"command": "ls"})), shell("ls"));
        assert_eq!(Call::of("shell", &json!({"command": ["bash", "-lc", "ls | wc"]})), shell("ls | wc"));
        assert_eq!(Call::of("exec_command", &json!({"cmd": ["cat", "a b"]})), shell("cat 'a b'"));
        assert_eq!(Call::of("bash_command", &json!({"keystrokes": "ls\n"})), shell("ls\n"));
        assert_eq!(Call::of("str_replace_editor", &json!({"command": "view"})), Call::Other);
        assert_eq!(Call::of("task_tracker", &json!({"command": "plan"})), Call::Other);
        assert_eq!(Call::of("execute_ipython_cell", &json!({"code": "1"})), Call::Code);
    }
}
