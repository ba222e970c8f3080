name: loopbench gate
description: Fail a pull request that makes a Go benchmark slower, and say which function did it.

inputs:
  step:
    description: >-
      "measure" builds and runs the pull request, and needs a checkout with fetch-depth 0.
      "merge" joins the shards. "comment" posts the verdict, and is the only step
      that may have a write token: give it a job that never checks out the pull request.
    default: measure
  packages:
    description: The packages to benchmark, separated by spaces.
    default: ./...
  bench:
    description: Only the benchmarks that match, as for go test -bench.
    default: ""
  args:
    description: More flags for loopbench gate, such as --changed, separated by spaces or line breaks.
    default: ""
  prepare:
    description: A shell command to run in the base's copy before it is built, such as "go generate ./...".
    default: ""
  base:
    description: >-
      The ref to compare with. The default is the branch that the pull request would merge
      into or, in a merge queue, the commit that it is queued on top of.
    default: ""
  shard:
    description: This job's part of the suite, as i/n. A later job must then run the step "merge".
    default: ""
  label:
    description: The pull-request label that accepts every regression, and a changed corpus.
    default: accept-regression
  working-directory:
    description: The folder of the Go module.
    default: .
  script:
    description: A script to run in place of "loopbench gate", with the same flags and $LOOPBENCH set. It names its own packages.
    default: ""
  id:
    description: Names the artifacts and the comment. Give each gate in a repository its own.
    default: gate
  token:
    description: The token for the step "comment". No other step sees it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, regression or inconclusive. Empty if nothing could be measured, and after "comment".
    value: ${{ steps.run.outputs.verdict }}

# Inputs reach the script through the environment, never through its text.
runs:
  using: composite
  steps:
    - name: Build loopbench
      id: build
      shell: bash
      run: '"$GITHUB_ACTION_PATH/run.sh" build'

    # A failed download is not fatal here: "Run the gate" reports it as no verdict.
    - if: inputs.step == 'merge'
      uses: actions/download-artifact@v8
      continue-on-error: true
      with:
        pattern: loopbench-${{ inputs.id }}-shard-*
        path: ${{ steps.build.outputs.work }}/in

    - if: inputs.step == 'comment'
      uses: actions/download-artifact@v8
      continue-on-error: true
      with:
        name: loopbench-${{ inputs.id }}
        path: ${{ steps.build.outputs.work }}/in

    - name: Run the gate
      id: run
      shell: bash
      working-directory: ${{ inputs.step == 'measure' && inputs.working-directory || '.' }}
      run: '"$GITHUB_ACTION_PATH/run.sh" "$GATE_STEP"'
      env:
        GATE_STEP: ${{ inputs.step }}
        GATE_WORK: ${{ steps.build.outputs.work }}
        GATE_PACKAGES: ${{ inputs.packages }}
        GATE_BENCH: ${{ inputs.bench }}
        GATE_ARGS: ${{ inputs.args }}
        GATE_PREPARE: ${{ inputs.prepare }}
        GATE_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        GATE_SHARD: ${{ inputs.shard }}
        GATE_LABEL: ${{ inputs.label }}
        GATE_ACCEPT: ${{ contains(github.event.pull_request.labels.*.name, inputs.label) }}
        GATE_SCRIPT: ${{ inputs.script }}
        GATE_ID: ${{ inputs.id }}
        GITHUB_TOKEN: ${{ inputs.step == 'comment' && inputs.token || '' }}

    # The verdict stands without its files.
    - if: ${{ !cancelled() && steps.run.outputs.artifact != '' }}
      id: upload
      uses: actions/upload-artifact@v7
      continue-on-error: true
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ steps.build.outputs.work }}/out
        overwrite: true

    # A shard has no verdict but through its files. Failing here lets "Re-run failed jobs" repeat it.
    - if: inputs.step == 'measure' && inputs.shard != '' && steps.upload.outcome == 'failure'
      shell: bash
      run: echo "::error::This shard's result could not be uploaded, so it cannot be merged." && exit 2
