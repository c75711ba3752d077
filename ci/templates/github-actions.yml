# Copy to .github/workflows/sandbox-gate.yml, and require the check named "gate".
#
# The change supplies two files, built in a separate job: its runner, and the driver that links
# its library. The harness, the corpus, the baseline and the waivers come from the base branch.
# GitHub reads this file from the change, so protect .github/ with CODEOWNERS or require the
# workflow in a ruleset.
#
# Before the first pull request, run this workflow manually, and commit the resulting baseline
# as reports/baseline.json. A baseline from another kernel would report lost coverage.
name: Sandbox gate

on:
  pull_request:
  merge_group:
  workflow_dispatch:

permissions:
  contents: read

env:
  TARGET_BRANCH: ${{ github.event.merge_group.base_ref || github.base_ref }}

jobs:
  baseline:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo ci/install-toolchain
      - run: sudo ci/gate baseline
      - uses: actions/upload-artifact@v7
        with:
          name: baseline
          path: reports/baseline.json

  build:
    if: github.event_name != 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo ci/install-toolchain
      - run: sudo ci/build
      - uses: actions/upload-artifact@v7
        with:
          name: runner
          path: |
            build/bin/stockade
            build/bin/stockade-library-driver
          if-no-files-found: error

  audit:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      OUT: shards/${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ env.TARGET_BRANCH }}
          path: trusted
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo trusted/ci/install-toolchain
      - uses: actions/download-artifact@v8
        with:
          name: runner
          path: change
      - run: |
          chmod 755 change/stockade change/stockade-library-driver
          sudo trusted/ci/gate run --runner change/stockade --tier full --shard "$SHARD" --out "$OUT"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shards/*/results.json
          overwrite: true

  gate:
    needs: audit
    # GitHub counts a skipped check as passed, so this also runs, and fails, when started manually.
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ env.TARGET_BRANCH }}
          path: trusted
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo trusted/ci/install-toolchain
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: sudo trusted/ci/gate report shards/* --out audit-report
      - if: always()
        run: cat audit-report/report.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: audit-report
          path: audit-report
          overwrite: true
      - if: needs.audit.result != 'success'
        run: echo "an audit job failed or did not run" && exit 1
