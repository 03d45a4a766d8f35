name: CI

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  verify:
    runs-on: ubuntu-24.04
    # A run with an empty cache first builds Crossplane, Karpenter and the other tools.
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/function-workspace-defaults
          key: tools-${{ hashFiles('test/tools/get', 'test/tools/*/go.*', 'test/tools/*/*.txt', 'test/upstream/pins.tsv') }}
      - run: make upstream
      - name: Get promtool
        # Its pin is a package of Debian 12, so Ubuntu's own takes its place.
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends promtool
          mkdir "$RUNNER_TEMP/tools"
          ln -s /usr/bin/promtool "$RUNNER_TEMP/tools/"
          echo "TOOLS_DIR=$RUNNER_TEMP/tools" >>"$GITHUB_ENV"
      - name: Run the checks
        # The tests need root for a real kubelet, and to act as other users.
        run: |
          sudo env "PATH=$PATH" "HOME=$HOME" "TOOLS_DIR=$TOOLS_DIR" .ci/run
      - name: Give the checkout and the caches back to the runner
        if: always()
        run: sudo chown -R "$USER:" . ~/.cache ~/go
