# A tag such as v0.3.0 makes a draft release of binaries and wheels. A manual run only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version of the command and of the wheel
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" crates/python/Cargo.toml

  build:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        product: [binary, wheel]
        # Each is built where it can also be run. A Linux binary needs a glibc as new as the one it is built with,
        # so it is built in an older system than the runner's.
        platform:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "rust:1-bullseye" }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "rust:1-bullseye" }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    name: ${{ matrix.product }} for ${{ matrix.platform.target }}
    runs-on: ${{ matrix.platform.runner }}
    container: ${{ matrix.product == 'binary' && matrix.platform.container || '' }}
    env:
      TARGET: ${{ matrix.platform.target }}
    steps:
      - name: Let Git make the links to the licences
        if: runner.os == 'Windows'
        run: git config --global core.symlinks true
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - uses: actions/setup-python@v6
        if: matrix.product == 'wheel' || runner.os == 'Windows'
        with:
          python-version: "3.10"

      - name: Build the binary, and run the demo
        if: matrix.product == 'binary'
        run: |
          cargo build --locked --profile dist --features s3
          tests/demo.sh target/dist/testsift
          tests/demo-verify.sh target/dist/testsift-verify
      - name: Pack it with its completions and the notices of its dependencies
        if: matrix.product == 'binary'
        run: |
          name=testsift-$TARGET
          mkdir -p dist "$name/completions"
          cp README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "$name"
          python3 .ci/notices.py --features s3 > "$name/THIRD-PARTY-NOTICES.txt"
          for pair in bash:testsift.bash zsh:_testsift fish:testsift.fish powershell:_testsift.ps1 elvish:testsift.elv; do
            target/dist/testsift completions "${pair%:*}" > "$name/completions/${pair#*:}"
          done
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/dist/testsift.exe target/dist/testsift-verify.exe "$name"
            7z a "dist/$name.zip" "$name"
          else
            cp target/dist/testsift target/dist/testsift-verify "$name"
            tar -czf "dist/$name.tar.gz" "$name"
          fi

      - name: Collect the notices of the wheel's dependencies
        if: matrix.product == 'wheel'
        working-directory: crates/python
        run: python ../../.ci/notices.py > python/testsift/THIRD-PARTY-NOTICES.txt
      - name: Build the wheel
        if: matrix.product == 'wheel'
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.platform.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          working-directory: crates/python
          args: --locked --profile dist --out ../../dist
      - name: Install it, and run the demo
        if: matrix.product == 'wheel'
        run: |
          python -m pip install --no-index dist/*.whl
          tests/demo.sh testsift
          tests/demo-verify.sh testsift-verify

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.product }}-${{ matrix.platform.target }}
          path: dist
          if-no-files-found: error

  # For task containers, whatever their libc. It links musl, whose licence asks less of a static file than glibc's does.
  verify:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        platform:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    name: static testsift-verify for ${{ matrix.platform.target }}
    runs-on: ${{ matrix.platform.runner }}
    env:
      TARGET: ${{ matrix.platform.target }}
    steps:
      - uses: actions/checkout@v5
      - run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends musl-tools
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Build it, check its size, start it in an empty root, and grade the demo
        run: |
          TARGET_CC=musl-gcc cargo build --locked --profile dist --target "$TARGET" --package testsift-verify
          name=testsift-verify-$TARGET
          mkdir dist "$name"
          cp "target/$TARGET/dist/testsift-verify" "$name"
          test "$(stat --format %s "$name/testsift-verify")" -le 8000000
          sudo chroot "$name" /testsift-verify --version
          tests/demo-verify.sh "$name/testsift-verify"
      - name: Pack it with the notices of its dependencies
        run: |
          name=testsift-verify-$TARGET
          cp docs/training.md LICENSE-APACHE LICENSE-MIT "$name"
          python3 .ci/notices.py --manifest-path crates/verify/Cargo.toml |
            cat - /usr/share/doc/musl/copyright > "$name/THIRD-PARTY-NOTICES.txt"
          tar -czf "dist/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v7
        with:
          name: verify-${{ matrix.platform.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [build, verify]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum testsift-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes testsift-* SHA256SUMS
