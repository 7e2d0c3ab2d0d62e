//! `remove --purge` on a disk that is full.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::evaluation::pytest;
use crate::sandbox::{Ran, Sandbox};

/// Runs a script with the store on a small disk of its own, which `fill` fills. None where a user may not mount one.
fn on_small_disk(sandbox: &Sandbox, script: &str) -> Option<Ran> {
    let mount = "mkdir -p disk && mount -t tmpfs -o size=8m none disk";
    let run = |script: &str| {
        let mut command = Command::new("unshare");
        command.args(["-Urm", "sh", "-ec", script]).current_dir(sandbox.path(""));
        command.env("T", env!("CARGO_BIN_EXE_testsift")).env("TESTSIFT_STORE", "disk/store");
        command
    };
    run(mount).output().ok().filter(|output| output.status.success())?;
    Some(Ran::of(&mut run(&format!("{mount}; fill() {{ cat /dev/zero >disk/filler 2>/dev/null || true; }}; {script}"))))
}

/// Two runs whose logs each end in so many numbers that do not compress.
fn two_runs(noise: u64) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut random =
        std::iter::successors(Some(1_u64), |last| Some(last.wrapping_mul(6364136223846793005).wrapping_add(1)));
    for (run, number) in ["old", "new"].into_iter().flat_map(|run| (0..5).map(move |number| (run, number))) {
        let noise: String = (0..noise).filter_map(|_| Some(format!("{:x}\n", random.next()?))).collect();
        sandbox.attempt(run, &format!("shop-{number}"), "x", &(pytest("a b") + &noise));
    }
    sandbox
}

const LEFT: &str =
    "$T sql --format csv 'SELECT run, sum(tests_read) FROM attempts GROUP BY 1'; ls disk/store/inputs | wc -l";

#[test]
fn a_full_disk_does_not_stop_a_purge() {
    for ingest in ["$T ingest -q logs/old; $T ingest -q logs/new", "$T ingest -q -j1 logs"] {
        let Some(ran) = on_small_disk(&two_runs(100), &format!("{ingest}; fill; $T remove old --purge; {LEFT}")) else {
            return;
        };
        assert!(
            ran.code == Some(0)
                && ran.stdout.starts_with("Removed 5 attempts")
                && ran.stdout.ends_with(")\nnew,10\n2\n"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_purge_leaves_what_the_next_one_needs() {
    let script = "$T ingest -q -j1 logs; fill; $T remove old --purge; ls disk/store/commits | grep -q copy; fill; \
                  $T remove new --purge; ls disk/store/inputs | wc -l";
    let Some(ran) = on_small_disk(&two_runs(0), script) else { return };
    assert!(ran.code == Some(0) && ran.stdout.ends_with("of new.\n0\n"), "{ran:?}");
}

#[test]
fn a_purge_that_cannot_fit_the_other_logs_says_what_it_needs_and_goes_on_later() {
    let script = format!(
        "$T ingest -q -j1 logs; fill; $T remove old --purge || true; {LEFT}; rm disk/filler; $T remove old --purge; {LEFT}"
    );
    let Some(ran) = on_small_disk(&two_runs(20_000), &script) else { return };
    assert!(ran.code == Some(0) && ran.stderr.contains("KiB, and run the same command again"), "{ran:?}");
    assert_eq!(ran.stdout.matches(")\nnew,10\n2\n").count(), 2, "{ran:?}");
}
