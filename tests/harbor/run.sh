#!/usr/bin/env bash
# Runs examples/harbor/discount under the real Harbor, with the testsift and testsift-verify in the given folder.
# Needs Linux and micromamba, and the right to make namespaces. It installs Harbor in ~/.cache/testsift-harbor.
set -euo pipefail

programs=$(realpath "${1:?usage: tests/harbor/run.sh FOLDER}")
cd "$(dirname "$0")/../.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/testsift-harbor

if [ ! -x "$cache/conda/bin/bwrap" ]; then
    micromamba create --quiet --yes --prefix "$cache/conda" --override-channels --channel conda-forge \
        python=3.12 bubblewrap uv
fi
PATH=$cache/conda/bin:$PATH exec python -B -m tests.harbor.trials "$programs" "$cache"
