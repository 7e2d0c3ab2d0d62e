//! Whether a log proves that the environment failed before any patched code could run.
//!
//! The blame `environment` is not that proof, since a patch can print any complaint and exit. Nor is a true complaint about
//! the set-up: many images fail to activate an environment that they do not need, and a patch could then crash on purpose.
//! Each rule here goes by lines that patched code can neither write first nor take back, and shows a fault that no patch
//! could have got past.

use testsift_parse::{Reading, traced_command};

use crate::Patch;
use crate::evidence::shell_error;

/// What the shell and conda's activation scripts call. None runs or prints a file of the repository.
#[rustfmt::skip]
const HARMLESS: [&str; 14] = [
    ":", "'['", "__conda_activate", "__conda_hashr", "case", "cd", "dirname", "eval", "exit", "export", "hash", "local",
    "return", "unset",
];

/// Whether that is proved, in a log whose cause is `environment_error`.
///
/// A patch whose output starts the log can print a copy of any broken one. Where it plainly does, nothing is proved.
pub(crate) fn failed_before_the_patch(text: &str, reading: &Reading<'_>, patch: Option<&Patch<'_>>) -> bool {
    let is_in_patch = |words: &str| patch.is_some_and(|patch| patch.adds(words));
    if reading.harness.is_own_log {
        return container_never_started(text) && !is_in_patch(" - ERROR - ");
    }
    let Some(first) = first_command(text) else { return false };
    (has_windows_line_ends(first) || script_stopped_in_setup(text)) && !is_in_patch(&format!("+ {} ", program(first)))
}

/// The official harness gave up before it had written out the patch, which it announces as `Intermediate patch for …`:
///
/// ```text
/// 2025-10-01 18:15:15,883 - ERROR - Error building image sweb.eval.x86_64.acme__shop-1: Environment image not found
/// ```
fn container_never_started(text: &str) -> bool {
    let has = |words: &str| text.contains(words);
    (has(" - ERROR - ") || has("Error building image")) && !has("Intermediate patch") && !has(">>>>> ")
}

/// The command with which the trace of `bash -x` opens the log, if it is harmless. Only the shell itself may speak sooner.
fn first_command(text: &str) -> Option<&str> {
    let is_from_set = |line: &&str| line.ends_with(": invalid option name");
    traced_command(text.lines().find(|line| !is_from_set(line))?).filter(|command| is_harmless(command))
}

/// Every command of such a script gets a stray character, the test command included:
///
/// ```text
/// /eval.sh: line 2: set: pipefail: invalid option name
/// + source $'/opt/miniconda3/bin/activate\r'
/// ```
fn has_windows_line_ends(command: &str) -> bool {
    command.ends_with(r"\r'")
}

/// The script missed a part of the image, and never came to a command that could run patched code:
///
/// ```text
/// + source /opt/miniconda3/bin/activate
/// /eval.sh: line 3: /opt/miniconda3/bin/activate: No such file or directory
/// ```
fn script_stopped_in_setup(text: &str) -> bool {
    text.lines().filter_map(traced_command).all(is_harmless) && text.lines().any(misses_part_of_image)
}

fn program(command: &str) -> &str {
    command.split(' ').next().unwrap_or(command)
}

fn is_harmless(command: &str) -> bool {
    let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
    // The trace quotes a path that ends in a carriage return.
    let arguments = arguments.trim_start_matches("$'");
    match program.rsplit_once("/bin/").filter(|_| is_in_image(program)).map_or(program, |(_, name)| name) {
        "source" | "." => is_in_image(arguments),
        "conda" | "__conda_exe" => arguments.starts_with("activate") || arguments.starts_with("shell.posix "),
        // After `set +x` the log does not show what runs.
        "set" => !arguments.contains('+'),
        name => HARMLESS.contains(&name) || is_assignment(name),
    }
}

/// `CONDA_SHLVL=1`. The trace puts a command's own variables on lines before it.
fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

/// Whether a path is in an installation of conda or in `/opt/venv`, where no repository lies.
fn is_in_image(path: &str) -> bool {
    let below = ["/opt/", "/root/", "/usr/local/"].iter().find_map(|top| path.strip_prefix(top));
    let folder = below.and_then(|below| below.split_once('/')).map_or("", |(folder, _)| folder);
    let names = ["conda", "anaconda", "miniconda", "miniforge", "mambaforge", "venv"];
    names.contains(&folder.trim_end_matches(|c: char| c.is_ascii_digit())) && !path.contains("..")
}

/// A patch can delete what is in the repository, such as `/testbed/tests` or `.venv`, and nothing else.
///
/// ```text
/// /eval.sh: line 3: /opt/miniconda3/bin/activate: No such file or directory
/// /eval.sh: line 5: cd: /testbed: No such file or directory
/// /eval.sh: line 4: conda: command not found
/// EnvironmentNameNotFound: Could not find conda environment: testbed
/// ```
fn misses_part_of_image(line: &str) -> bool {
    let is_top_folder = |path: &str| path.strip_prefix("cd: /").is_some_and(|name| !name.contains('/'));
    let Some(error) = shell_error(line) else { return line.starts_with("EnvironmentNameNotFound: ") };
    error == "conda: command not found"
        || error
            .strip_suffix(": No such file or directory")
            .is_some_and(|path| is_in_image(path) || is_top_folder(path))
}
