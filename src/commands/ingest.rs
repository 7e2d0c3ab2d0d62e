//! `testsift ingest`: logs and datasets into the store.

mod summary;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use testsift_store::{Columns, Ingest, Phase, Shard, StoreError, Template};

use crate::args::{LogLimit, StoreArg};
use crate::exit::Exit;
use crate::output;

/// No field is named `{n}` here: clap prints that as a line break.
const EXAMPLES: &str = "\
Examples:
  testsift ingest logs/run_evaluation --dataset verified
  testsift ingest logs.tar.gz --dataset tasks.jsonl --predictions preds.jsonl
  testsift ingest jobs --dataset tasks                # Harbor
  testsift ingest logs --layout '{instance}/{phase}_{try}.log'
  testsift ingest rollouts.parquet --log-column test_output --dataset verified
  testsift ingest ci/*.log --instance acme__shop-12 --phase gold
  testsift ingest --dataset mended.jsonl --replace    # regrade what is stored";

/// Find attempts, read and grade them, and store the results
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Folders, archives, logs or s3:// URLs; with none, regrade what is stored
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A dataset: a file, a folder, a Hugging Face id, or verified, lite, full, multilingual or multimodal; may be
    /// repeated
    #[arg(long = "dataset", value_name = "DATASET")]
    datasets: Vec<String>,
    /// The split of a dataset that has several, or CONFIG/SPLIT [default: test]
    #[arg(long, value_name = "NAME", requires = "datasets")]
    split: Option<String>,
    /// Drop the stored datasets that --dataset does not name
    #[arg(long, requires = "datasets")]
    replace: bool,
    /// Patches, for attempts with no patch.diff; may be repeated
    #[arg(long, value_name = "FILE", requires = "paths")]
    predictions: Vec<PathBuf>,
    /// The run's name, in place of the folder's
    #[arg(long, value_name = "NAME", requires = "paths", value_parser = NonEmptyStringValueParser::new())]
    run: Option<String>,
    /// The instance that the logs are of, in place of the folder's
    #[arg(long, value_name = "ID", requires = "paths", value_parser = NonEmptyStringValueParser::new())]
    instance: Option<String>,
    /// Which patch the logs ran, in place of what the patch shows
    #[arg(long, requires = "paths")]
    #[arg(value_parser = PossibleValuesParser::new(["baseline", "gold", "candidate"]).try_map(|name| name.parse::<Phase>()))]
    phase: Option<Phase>,
    /// Labels from your own paths: {run}, {model}, {instance}, {phase}; any other field matches and is ignored
    #[arg(long, value_name = "TEMPLATE", requires = "paths", conflicts_with = "log_column")]
    layout: Option<Template>,
    /// Your own failure rules, as TOML; the store keeps them
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// A TOML line grammar for another runner; the store keeps it; may be repeated
    #[arg(long = "grammar", value_name = "FILE")]
    grammars: Vec<PathBuf>,
    /// How many threads work [default: one per core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Take only the Kth of N shares of the attempts, K from 1
    #[arg(long, value_name = "K/N", requires = "paths")]
    shard: Option<Shard>,
    #[command(flatten)]
    limit: LogLimit,
    /// Check every stored file, rebuild what can be, and set the rest aside
    #[arg(long)]
    repair: bool,
    /// Print no summary, only warnings about the files
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    store: StoreArg,
    #[command(flatten)]
    columns: ColumnArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Rollouts in JSON Lines or Parquet")]
struct ColumnArgs {
    /// Take each PATH for a file of rows, with the log in this column
    #[arg(long, value_name = "NAME", requires = "paths")]
    log_column: Option<String>,
    /// The column of the instance [default: instance_id]
    #[arg(long, value_name = "NAME", requires = "log_column")]
    instance_column: Option<String>,
    /// The column of the patch [default: model_patch]
    #[arg(long, value_name = "NAME", requires = "log_column")]
    patch_column: Option<String>,
    /// The column of the run [default: run, or else the file's name]
    #[arg(long, value_name = "NAME", requires = "log_column")]
    run_column: Option<String>,
    /// The column of the model [default: model or model_name_or_path]
    #[arg(long, value_name = "NAME", requires = "log_column")]
    model_column: Option<String>,
    /// The column of the reward [default: reward]
    #[arg(long, value_name = "NAME", requires = "log_column")]
    reward_column: Option<String>,
}

impl ColumnArgs {
    fn columns(self) -> Option<Columns> {
        Some(Columns {
            log: self.log_column?,
            instance: self.instance_column,
            patch: self.patch_column,
            run: self.run_column,
            model: self.model_column,
            reward: self.reward_column,
        })
    }
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let ingest = Ingest {
        paths: args.paths,
        predictions: args.predictions,
        datasets: args.datasets,
        split: args.split,
        replace: args.replace,
        run: args.run,
        instance: args.instance,
        phase: args.phase,
        layout: args.layout,
        rules: args.rules,
        grammars: args.grammars,
        jobs: args.jobs,
        shard: args.shard,
        repair: args.repair,
        columns: args.columns.columns(),
        max_log_size: args.limit.bytes,
    };

    let ingested = match watch::watched(|progress| ingest.run(&args.store.location, progress)) {
        Err(stopped @ StoreError::Cancelled) => {
            output::note(stopped);
            return Ok(Exit::Interrupted);
        }
        ingested => ingested?,
    };
    summary::print_warnings(&ingested, ingest.layout.is_some());
    if !args.quiet {
        ingested.advice.iter().for_each(output::note);
        summary::print(&ingested, &args.store)?;
    }
    Ok(if ingested.unreadable.is_empty() { Exit::Done } else { Exit::Partial })
}
