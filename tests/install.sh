#!/usr/bin/env bash
# Installs testsift outside the checkout in each of three ways, and runs the demo with each.
#
# The first two take the last commit. They borrow the dependencies that `cargo build --workspace` left in
# CARGO_TARGET_DIR, or else in target/, so that only our own crates are compiled. The wheel is the one given,
# or else the one that crates/python/check.sh last built.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wheels=("${XDG_CACHE_HOME:-$HOME/.cache}"/testsift-python/wheels/*.whl)
wheel=${1:-${wheels[0]}}
if [ ! -f "$wheel" ]; then
    echo "there is no wheel at $wheel; name one, or run crates/python/check.sh first" >&2
    exit 2
fi
wheel=$(realpath "$wheel")
built=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A copy without our own crates: cargo would take any build of them for that of the git checkout, and compile nothing.
export CARGO_TARGET_DIR=$work/target
mkdir target
if [ -d "$built/debug" ]; then
    tar -C "$built" --format posix --exclude 'testsift*' --exclude 'libtestsift*' --exclude 'cli-*' \
        --exclude incremental -cf - debug | tar -C target -xf -
fi

echo "== from a git URL"
cargo install --locked --debug --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" --root git testsift
"$root/tests/demo.sh" git/bin/testsift

echo "== testsift-verify from a git URL, as a static file"
RUSTFLAGS='-C target-feature=+crt-static' cargo install --locked --debug --target host-tuple --target-dir static \
    --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" --root git testsift-verify
ldd git/bin/testsift-verify | grep 'statically linked'
if find static -name '*arrow*' -o -name '*datafusion*' | grep .; then exit 1; fi
"$root/tests/demo-verify.sh" git/bin/testsift-verify

echo "== from the packaged crates"
git clone --quiet "$root" source
# Building each crate alone, as cargo would to verify it, changes DataFusion's features. They are built together below.
cargo package --quiet --workspace --locked --no-verify --manifest-path source/Cargo.toml --target-dir packaged
rm -rf source
mkdir crates .cargo
echo "[patch.crates-io]" > .cargo/config.toml
for crate in packaged/package/*.crate; do
    name=$(basename "${crate%-[0-9]*}")
    mkdir "crates/$name"
    tar -xzf "$crate" --touch --strip-components 1 -C "crates/$name"
    # The unpacked libraries stand in for those of the registry.
    if [ "$name" != testsift ] && [ "$name" != testsift-benches ] && [ "$name" != testsift-verify ]; then
        echo "$name.path = \"crates/$name\"" >> .cargo/config.toml
    fi
done
# Points the packaged lock file at them, and keeps every other version in it.
cargo fetch --quiet --manifest-path crates/testsift/Cargo.toml
cargo install --locked --debug --path crates/testsift --root packaged
"$root/tests/demo.sh" packaged/bin/testsift

echo "== from the wheel"
python3 -m venv venv
venv/bin/pip install --quiet --no-index "$wheel"
"$root/tests/demo.sh" venv/bin/testsift
"$root/tests/demo-verify.sh" venv/bin/testsift-verify
