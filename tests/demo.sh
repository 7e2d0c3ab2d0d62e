#!/usr/bin/env bash
# Runs the demo with the given testsift command, on a copy outside the checkout, and checks its answers.
set -euo pipefail

testsift=$(command -v "${1:?usage: tests/demo.sh COMMAND}")
testsift=$(cd "$(dirname "$testsift")" && pwd)/$(basename "$testsift")
demo=$(cd "$(dirname "$0")/../corpora/demo" && pwd)
work=$(mktemp -d)
trap 'cd / && rm -rf "$work"' EXIT
cp -R "$demo/logs" "$demo/tasks.jsonl" "$work"
cd "$work"
unset TESTSIFT_STORE

"$testsift" ingest logs --dataset tasks.jsonl > /dev/null
"$testsift" sql --format csv \
    "SELECT run, resolved, swebench_resolved FROM scores WHERE run LIKE 'candidate-%' ORDER BY run" > scores.csv
printf 'run,resolved,swebench_resolved\ncandidate-a,2,2\ncandidate-b,5,4\n' | diff - scores.csv
"$testsift" explain demo__library-2 --run candidate-a > explained.txt
grep -q collection_error explained.txt
"$testsift" report --out report.html > /dev/null
grep -q demo__cart-2 report.html
XDG_STATE_HOME=$PWD/state "$testsift" view --port 0 --no-open > address.txt 2> /dev/null &
viewer=$!
trap 'kill "$viewer" && wait "$viewer" 2> /dev/null || true; cd / && rm -rf "$work"' EXIT
until grep -q http address.txt; do
    kill -0 "$viewer"
    sleep 0.2
done
curl --silent --fail --noproxy '*' --location --cookie-jar cookies.txt --output page.html \
    "$(sed 's|/?|/attempts?run=candidate-a\&|' address.txt)"
grep -q demo__cart-2 page.html
"$testsift" completions bash > completions.bash
bash -n completions.bash
echo "the demo ran with $testsift"
