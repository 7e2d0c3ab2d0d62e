#!/usr/bin/env bash
# Builds a debug wheel, installs it in a fresh venv, and runs the linters and the Python, DuckDB, S3 and Ray tests.
# Arguments go to pytest. Needs Linux, cargo, Python 3.11 or later, micromamba, unshare and ip.
set -euo pipefail
cd "$(dirname "$0")"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/testsift-python
# Never the command's own: S3 changes the features beneath DataFusion.
export CARGO_TARGET_DIR=$cache/target
export PYTHONDONTWRITEBYTECODE=1 RUFF_NO_CACHE=true

if [ ! -x "$cache/conda/bin/actionlint" ]; then
    micromamba create --quiet --yes --prefix "$cache/conda" --override-channels --channel conda-forge \
        seaweedfs actionlint shellcheck
fi
python3 -m venv --clear "$cache/venv"
export PATH=$cache/venv/bin:$cache/conda/bin:$PATH
pip install --quiet --no-compile --requirement requirements.txt

cargo fmt --check
ruff check .
ruff format --check .
shellcheck ./*.sh ../../tests/*.sh ../../tests/harbor/*.sh
actionlint ../../.github/workflows/*.yml

rm -rf "$cache/wheels"
notices=python/testsift/THIRD-PARTY-NOTICES.txt
trap 'rm -f "$notices"' EXIT
python ../../.ci/notices.py > "$notices"
# Clippy compiles the bindings, since `cargo clippy` would go through DataFusion a second time.
RUSTC_WORKSPACE_WRAPPER=clippy-driver \
    maturin build --locked --profile dev --compression-level 1 --out "$cache/wheels" -- -D warnings
pip install --quiet --no-index "$cache"/wheels/*.whl
grep --quiet "Apache DataFusion" "$cache"/venv/lib/python*/site-packages/testsift/THIRD-PARTY-NOTICES.txt

mypy --cache-dir "$cache/mypy" python/testsift benchmark.py tests/typed_use.py

# The tests get a network of their own with nothing in it but loopback, so no server or client can reach further.
as_root=()
[ "$(id -u)" = 0 ] || as_root=(--map-root-user)
unshare --net "${as_root[@]}" sh -c 'ip link set lo up && exec pytest -p no:cacheprovider "$@"' pytest "$@"
