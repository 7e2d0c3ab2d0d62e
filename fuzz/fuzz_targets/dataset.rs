//! Any bytes, as a dataset.

#![no_main]

use testsift_store::{DatasetError, DatasetFiles};

// The fuzzer's hook aborts at any panic, even one in the Parquet decoder that the reader turns into an error.
// A panic that escapes the reader still aborts.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| {
    let mut tasks = 0;
    let read = DatasetFiles::from_bytes("fuzzed", bytes.to_vec()).for_each_task(|_, _| {
        tasks += 1;
        Ok::<_, DatasetError>(())
    });
    match read {
        Ok(_) => assert!(tasks > 0),
        Err(error) => assert!(error.to_string().contains("fuzzed"), "the file is not named in: {error}"),
    }
});
