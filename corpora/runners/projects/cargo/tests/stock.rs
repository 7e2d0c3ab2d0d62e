mod tests {
    #[test]
    fn adds() {
        println!("warming up");
    }
}
