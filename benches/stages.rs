//! Each parser and each stage of ingest, on one core: `cargo bench -p testsift-benches`.
//!
//! The logs are the demo's, unless `TESTSIFT_BENCH_LOGS` and `TESTSIFT_BENCH_DATASET` name others.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use criterion::{BatchSize, Criterion, Throughput};
use testsift_grade::{Task, grade, swebench};
use testsift_parse::{Log, Reader};
use testsift_store::{DatasetError, DatasetFiles, Ingest, MAX_LOG_SIZE, Progress, read_log};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

struct Sample {
    path: PathBuf,
    bytes: Vec<u8>,
    task: Task,
}

fn main() {
    let setting = |name, default| {
        let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpora/demo");
        std::env::var(name).unwrap_or_else(|_| demo.join(default).display().to_string())
    };
    let (logs, dataset) = (setting("TESTSIFT_BENCH_LOGS", "logs"), setting("TESTSIFT_BENCH_DATASET", "tasks.jsonl"));
    let samples = samples(&logs, &dataset);
    let mut criterion = Criterion::default().configure_from_args();
    parsers(&mut criterion, &samples);
    stages(&mut criterion, &samples, &dataset);
    criterion.final_summary();
}

/// The logs in `folder` that are of a task in `dataset`.
fn samples(folder: &str, dataset: &str) -> Vec<Sample> {
    let mut rows = Vec::new();
    let keep = |row, _| {
        rows.push(row);
        Ok::<_, DatasetError>(())
    };
    DatasetFiles::open(dataset, None).and_then(|files| files.for_each_task(keep)).expect("a dataset");
    let tasks: HashMap<_, _> = rows.iter().map(|row| (row.task.instance_id(), &row.task)).collect();
    let sample = |path: PathBuf| {
        let instance = match path.file_name()?.to_str()? {
            "test_output.txt" => path.parent()?.file_name()?.to_str()?,
            name => name.strip_suffix(".eval.log")?.split('.').next()?,
        };
        let task = (*tasks.get(instance)?).clone();
        let bytes = read_log(&path, MAX_LOG_SIZE).ok().filter(|bytes| Log::decode(bytes).is_ok())?;
        Some(Sample { path, bytes, task })
    };
    walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(|entry| sample(entry.into_path())).collect()
}

fn size<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> Throughput {
    Throughput::BytesDecimal(samples.into_iter().map(|sample| sample.bytes.len() as u64).sum())
}

fn decode(sample: &Sample) -> Log<'_> {
    Log::decode(&sample.bytes).expect("only text is sampled")
}

fn parsers(criterion: &mut Criterion, samples: &[Sample]) {
    let reader = Reader::new();
    let mut by_framework = BTreeMap::<String, Vec<&Sample>>::new();
    for sample in samples {
        if let Some(framework) = reader.read(&decode(sample)).framework {
            by_framework.entry(framework.to_owned()).or_default().push(sample);
        }
    }
    let mut group = criterion.benchmark_group("parser");
    for (framework, samples) in by_framework {
        group.throughput(size(samples.iter().copied())).bench_function(framework, |bencher| {
            bencher.iter(|| samples.iter().map(|sample| reader.read(&decode(sample)).tests.len()).sum::<usize>());
        });
    }
}

fn stages(criterion: &mut Criterion, samples: &[Sample], dataset: &str) {
    let mut group = criterion.benchmark_group("stage");
    group.throughput(size(samples)).sample_size(10);
    let reader = Reader::new();
    let logs: Vec<_> = samples.iter().map(decode).collect();
    let readings: Vec<_> = logs.iter().map(|log| reader.read(log)).collect();

    let mut stage = |name: &str, work: &dyn Fn(usize, &Sample)| {
        group.bench_function(name, |bencher| {
            bencher.iter(|| samples.iter().enumerate().for_each(|(index, sample)| work(index, sample)));
        });
    };
    stage("newline count", &|_, sample| _ = black_box(memchr::memchr_iter(b'\n', &sample.bytes).count()));
    stage("read", &|_, sample| _ = black_box(read_log(&sample.path, MAX_LOG_SIZE)));
    stage("decode", &|_, sample| _ = black_box(decode(sample)));
    stage("decode and parse", &|_, sample| _ = black_box(reader.read(&decode(sample))));
    stage("official reading", &|index, sample| {
        black_box(sample.task.parser().map(|parser| swebench::status_map(parser, logs[index].text())));
    });
    stage("both verdicts", &|index, sample| _ = black_box(grade(&sample.task, Some(&logs[index]), &readings[index])));
    stage("compress", &|_, sample| _ = black_box(zstd::bulk::compress(&sample.bytes, 1)));

    let ingest = Ingest {
        paths: samples.iter().map(|sample| sample.path.clone()).collect(),
        datasets: vec![dataset.to_owned()],
        jobs: NonZeroUsize::new(1),
        ..Ingest::default()
    };
    group.bench_function("all, with Parquet and commit", |bencher| {
        let run = |store: &mut tempfile::TempDir| {
            ingest.run(&store.path().to_string_lossy(), &Progress::default()).expect("an ingest").added
        };
        bencher.iter_batched_ref(|| tempfile::tempdir().expect("a folder"), run, BatchSize::PerIteration);
    });
}
