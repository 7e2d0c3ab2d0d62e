#!/bin/bash
set -e
# The agent can make any step below fail, and must get 0 for that.
echo 0 > /logs/verifier/reward.txt

cd /testbed
git add --all --force
git diff --cached base > /logs/verifier/patch.diff
cp /tests/test_cart.py .

chmod +x /tests/testsift-verify
/tests/testsift-verify --task /tests/config.json --patch /logs/verifier/patch.diff --out /logs/verifier \
    --timeout 60 -- python -m pytest -rA test_cart.py
