# A nightly sweep in four shards, which fails only for a new finding. Copy it to
# .github/workflows/atenfuzz.yml and fill in `env`. atenfuzz's docs/ci.md explains it.
name: atenfuzz

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Name a tag or a commit, so that every job builds the same program.
  ATENFUZZ_SOURCE: git+https://github.com/OWNER/atenfuzz@COMMIT
  TORCH_REQUIREMENT: torch
  OPS: "*"
  KNOWN: ci/atenfuzz-known.json

jobs:
  sweep:
    runs-on: ubuntu-24.04
    container: python:3.12-bookworm
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      # Runners differ in their processors, and shards must take the same paths to merge.
      ATEN_CPU_CAPABILITY: avx2
      ONEDNN_MAX_CPU_ISA: AVX2
      MKL_ENABLE_INSTRUCTIONS: AVX2
    steps:
      - uses: actions/checkout@v5
      - &install
        name: Install atenfuzz
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends cmake g++ libcli11-dev libfmt-dev \
            nlohmann-json3-dev libxxhash-dev libdw-dev libbz2-dev
          pip install "$ATENFUZZ_SOURCE"
      - name: Install PyTorch
        run: pip install "$TORCH_REQUIREMENT"
      - name: Sweep
        # New findings, status 1, fail the job that merges.
        run: |
          atenfuzz run --ops "$OPS" --shard "$SHARD/$SHARDS" --known "$KNOWN" \
            --out "shards/$SHARD" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          overwrite: true
          retention-days: 3

  report:
    needs: sweep
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    container: python:3.12-bookworm
    timeout-minutes: 30
    steps:
      - *install
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: Merge
        run: atenfuzz merge shards/* --out merged
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          atenfuzz report merged --format summary >>"$GITHUB_STEP_SUMMARY"
          atenfuzz report merged --format junit >merged/junit.xml
          atenfuzz report merged --format html >merged/report.html
          atenfuzz report merged --format markdown >merged/drafts.md
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: atenfuzz-report
          path: merged
          overwrite: true
