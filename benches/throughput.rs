//! Our side of `compare.py`: prints the seconds that a newline count and the exact reading take on a folder's files.

use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, io};

use testsift_parse::{Log, Reader};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 5;

fn main() -> io::Result<()> {
    let folder = env::args_os().nth(1).ok_or_else(|| io::Error::other("usage: throughput FOLDER"))?;
    let logs = fs::read_dir(folder)?.map(|entry| fs::read(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let reader = Reader::new();
    let newlines = fastest(&logs, |bytes| memchr::memchr_iter(b'\n', bytes).count());
    let exact = fastest(&logs, |bytes| Log::decode(bytes).map_or(0, |log| reader.read(&log).tests.len()));
    println!("{newlines} {exact}");
    Ok(())
}

fn fastest(logs: &[Vec<u8>], work: impl Fn(&[u8]) -> usize) -> f64 {
    let round = |_| {
        let started = Instant::now();
        black_box(logs.iter().map(|log| work(log)).sum::<usize>());
        started.elapsed().as_secs_f64()
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}
