#!/usr/bin/env bash
# Grades the demo's two candidate runs with the given testsift-verify command, and checks their rewards.
set -euo pipefail

verify=${1:?usage: tests/demo-verify.sh COMMAND}
demo=$(cd "$(dirname "$0")/../corpora/demo" && pwd)

rewarded() {
    for log in "$demo/logs/$1"/*/*/test_output.txt; do
        "$verify" "$log" --task "$demo/tasks.jsonl" --instance "$(basename "$(dirname "$log")")" 2> /dev/null
    done | grep -c '"reward":1,'
}
diff <(echo 2 5) <(echo "$(rewarded candidate-a) $(rewarded candidate-b)")
echo "the demo was graded by $verify"
