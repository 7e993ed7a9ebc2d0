# This workflow runs the suites every night on self-hosted runners, with one job for each class of
# host, and merges their reports. Copy it to .github/workflows/ in a fork, and list your runners'
# labels.
name: vpmucheck
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conformance:
    strategy:
      fail-fast: false
      matrix:
        class: [intel-icelake, amd-milan]
    runs-on: [self-hosted, "${{ matrix.class }}"]
    # Two runs on one host would contend for its counters.
    concurrency: vpmucheck-${{ matrix.class }}
    timeout-minutes: 60
    env:
      HOST_CLASS: ${{ matrix.class }}
    steps:
      - uses: actions/checkout@v4
      # Add --dedicated-host if no other VM ever runs there.
      # The baseline is this runner's last green night. To accept a regression, delete it.
      - run: |
          baseline=$HOME/.local/state/vpmucheck/baseline
          if [ -d "$baseline" ]; then set -- --baseline "$baseline"; fi
          ci/run-suites --target kvm --require ci/required/any-host.txt --out "results/$HOST_CLASS" "$@"
          install -D -m644 "results/$HOST_CLASS/results.json" "$baseline/results.json"
      - if: failure()
        run: build/vpmucheck doctor
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.class }}
          path: results/${{ matrix.class }}

  report:
    needs: conformance
    if: always()
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: results
      - run: |
          ci/build
          build/vpmucheck report results --format html --out report.html
          build/vpmucheck report results --format markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
