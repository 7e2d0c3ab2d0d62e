#[cfg(test)]
mod tests {
    /// What a child process prints escapes the harness's capture.
    fn child_prints(text: &str) {
        std::process::Command::new("printf").arg(text).status().unwrap();
    }

    #[test]
    fn ends_without_a_newline() {
        child_prints("1.4.2");
    }

    #[test]
    fn prints_a_verdict_and_fails() {
        child_prints("ok\nall is ok\nno newline");
        panic!("no index");
    }

    #[test]
    fn prints_lines() {
        child_prints("indexing\nFAILED\ndone");
    }

    #[test]
    fn stays_quiet() {}
}
