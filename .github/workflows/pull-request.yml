# Runs what contributors run, and looks up the dependencies in the RustSec database.
name: Checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # Debian has Chromium as a package, and the Python and Harbor tests need the right to make namespaces.
    container:
      image: rust:1.95-bookworm
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined --security-opt seccomp=unconfined --security-opt systempaths=unconfined
    steps:
      - uses: actions/checkout@v5
      - name: Install what `.ci/run` expects of a machine
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends iproute2 python3-venv
          rustup component add clippy rustfmt
          git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          rust-version: ${{ env.RUSTUP_TOOLCHAIN }}
          command: check advisories
