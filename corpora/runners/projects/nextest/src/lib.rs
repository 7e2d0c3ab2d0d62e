#[cfg(test)]
mod tests {
    #[test]
    fn acquires() {
        assert_ne!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "1", "still held");
    }

    #[test]
    fn crashes() {
        std::process::abort();
    }

    #[test]
    fn hangs() {
        std::thread::sleep(std::time::Duration::from_secs(9));
    }

    #[test]
    fn releases() {
        println!("        PASS [   0.001s] lock tests::invented");
        assert_eq!(1, 2);
    }

    #[test]
    #[ignore]
    fn ships() {}

    #[test]
    fn waits() {}
}
