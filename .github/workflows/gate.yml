name: gate

on:
  pull_request:
    # Every label starts a whole run. Skipping the jobs for other labels would be
    # wrong, since GitHub counts a skipped job as passed.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:

permissions:
  contents: read

# Each entry of a merge queue has a ref of its own, so none cancels another.
concurrency:
  group: gate-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  measure:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: ./.github/actions/gate
        with:
          script: scripts/gate.sh
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}

  # The check to require. It runs after a failed shard too, and then fails.
  verdict:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: ./.github/actions/gate
        with:
          step: merge

  # The only job with a write token. Nothing of the pull request's is built or
  # run here: not its code, its copy of the action, or a cache that it filled.
  comment:
    needs: verdict
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: ./.github/actions/gate
        with:
          step: comment
