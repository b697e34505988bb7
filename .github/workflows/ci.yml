name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

env:
  # The compiler that benches/instructions.txt was taken with.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt,rust-src
      - run: ci/all

  native-arm:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 40
    env:
      COUCAL_EXPECT_BACKEND: neon
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test
      - run: cargo run --release -- bench

  desktops:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal
      - run: cargo test -p coucal-cli

  # Miri needs a nightly compiler, so .ci/run does not run it.
  miri:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      RUSTUP_TOOLCHAIN: nightly
      RUSTFLAGS: -Ctarget-feature=+avx2
      MIRIFLAGS: -Zmiri-disable-isolation
      COUCAL_CASES_PERCENT: 1
      COUCAL_EXPECT_BACKEND: avx2
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install nightly --profile minimal --component miri,rust-src
      - run: cargo miri test -p coucal-diff --test platform -- detection
      - run: cargo miri test -p coucal-simd --lib
      - run: cargo miri test -p coucal-diff --test seeded -- the_map kernels

  long-fuzz:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: ci/fuzz 1800
      - run: ci/faults
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: crashes
          path: fuzz/artifacts
