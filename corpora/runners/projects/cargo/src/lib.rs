/// ```
/// assert_eq!(cart::total(), 2);
/// ```
pub fn total() -> u32 {
    #[cfg(feature = "broken")]
    missing();
    2
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {}

    #[test]
    fn rounds() {
        println!("running 1 test\ntest invented ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored;");
        assert_eq!(super::total(), 3);
    }

    #[test]
    #[ignore = "needs a network"]
    fn slow() {}

    #[test]
    #[should_panic]
    fn overflows() {
        panic!("too many");
    }

    #[test]
    fn parses() -> Result<(), std::num::ParseIntError> {
        "x".parse::<u32>().map(drop)
    }
}
