//! Flags that mean the same in every command that takes them.

use crate::output::Format;

/// `--store`.
#[derive(Debug, clap::Args)]
pub(crate) struct StoreArg {
    /// The store: a folder, or an s3:// URL
    #[arg(long = "store", value_name = "DIR", env = "TESTSIFT_STORE", default_value = ".testsift")]
    pub(crate) location: String,
}

/// `--format`.
#[derive(Debug, clap::Args)]
pub(crate) struct FormatArg {
    /// How to print rows
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: Format,
}

/// `--run` and `--instance`, as a choice among stored attempts.
#[derive(Debug, Default, clap::Args)]
pub(crate) struct Selection {
    /// Only the attempts of this run
    #[arg(long, value_name = "RUN[/MODEL]")]
    pub(crate) run: Option<String>,
    /// Only the attempts at this instance
    #[arg(long, value_name = "ID")]
    pub(crate) instance: Option<String>,
}

/// `--max-log-size`.
#[derive(Debug, clap::Args)]
pub(crate) struct LogLimit {
    /// Refuse a log that is larger than this after decompression, such as 100M or 2G
    #[arg(long = "max-log-size", value_name = "SIZE", default_value = "512MiB", value_parser = size)]
    pub(crate) bytes: u64,
}

/// `K`, `M` and `G` count in 1024s, with or without `iB`; `KB`, `MB` and `GB` in 1000s.
fn size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit: Option<u64> = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        _ => None,
    };
    let bytes = number.parse::<u64>().ok().zip(unit).and_then(|(number, unit)| number.checked_mul(unit));
    bytes.ok_or_else(|| "write a whole number of bytes, or one with a unit, such as 100M or 2GiB".to_owned())
}
