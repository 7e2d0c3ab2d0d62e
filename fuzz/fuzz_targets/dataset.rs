//! Any bytes, as a dataset.

#![no_main]

use testsift_store::Dataset;

// The fuzzer's hook aborts at any panic, even one in the Parquet decoder that the reader turns into an error.
// A panic that escapes the reader still aborts.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| {
    match Dataset::from_bytes("fuzzed", bytes.to_vec()) {
        Ok(dataset) => assert!(!dataset.tasks.is_empty()),
        Err(error) => assert!(error.to_string().contains("fuzzed"), "the file is not named in: {error}"),
    }
});
