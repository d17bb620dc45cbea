name: sealrun
description: Verify the checked-out commit in sealed containers, and keep the evidence.
branding:
  icon: check-circle
  color: green

inputs:
  args:
    description: More arguments for `sealrun run`, split at white space. Quotes and patterns mean nothing.
    default: ""
  working-directory:
    description: The folder of the checkout.
    default: "."
  cache:
    description: Whether to keep sealrun's cache between jobs, `true` or `false`.
    default: "true"
  artifact-name:
    description: The name under which the run's folder is uploaded. Each job of a workflow needs its own.
    default: sealrun

outputs:
  verdict:
    description: "`pass`, `fail` or `incomplete`; empty if no run was made."
    value: ${{ steps.verify.outputs.verdict }}
  exit-code:
    description: The exit code of `sealrun run`.
    value: ${{ steps.verify.outputs.exit-code }}
  run-dir:
    description: The run's folder; empty if no run was made.
    value: ${{ steps.verify.outputs.run-dir }}
  sealrun:
    description: The path of the installed command, for later steps.
    value: ${{ steps.install.outputs.sealrun }}

# Values reach the scripts only as variables, so none can become code.
runs:
  using: composite
  steps:
    - name: Install sealrun
      id: install
      shell: bash
      # Not in the checkout, whose own venv.py or pip.py Python would import.
      working-directory: ${{ runner.temp }}
      run: |
        work=$(mktemp -d "$RUNNER_TEMP/sealrun.XXXXXX")
        SEALRUN_VENV=$work/venv bash "$GITHUB_ACTION_PATH/scripts/sealrun" --version
        printf '%s\n' "work=$work" "sealrun=$work/venv/bin/sealrun" >> "$GITHUB_OUTPUT"

    - name: Download the cache
      id: cache
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/sealrun-cache.zip
        key: sealrun-${{ runner.os }}-${{ runner.arch }}-${{ inputs.artifact-name }}-${{ github.sha }}
        restore-keys: sealrun-${{ runner.os }}-${{ runner.arch }}-${{ inputs.artifact-name }}-

    - name: Restore the cache
      if: inputs.cache == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SEALRUN: ${{ steps.install.outputs.sealrun }}
      run: |
        [ -f "$RUNNER_TEMP/sealrun-cache.zip" ] || exit 0
        "$SEALRUN" cache restore "$RUNNER_TEMP/sealrun-cache.zip" || echo "::warning::sealrun runs without its cache."

    - name: Verify
      id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SEALRUN: ${{ steps.install.outputs.sealrun }}
        WORK: ${{ steps.install.outputs.work }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        read -r -d '' -a arguments <<< "$ARGS" || true
        # On pull_request_target the default checkout is the base, whose pass says nothing of the change.
        if [ -n "$PULL_HEAD" ] && [ "$(git rev-parse HEAD)" != "$PULL_HEAD" ] &&
            ! git cat-file commit HEAD | sed -n '1,/^$/p' | grep -x "parent $PULL_HEAD" > /dev/null; then
          echo "::error::The checkout is neither the pull request's head nor its merge. Check one of them out."
          exit 2
        fi
        if [ -n "$BASE" ]; then
          git cat-file -e "$BASE^{commit}" 2> /dev/null || git fetch --quiet --no-tags origin "$BASE" || {
            echo "::error::The base commit could not be fetched. Give actions/checkout 'fetch-depth: 0'."
            exit 2
          }
          arguments+=(--untrusted --base "$BASE")
          echo "untrusted=true" >> "$GITHUB_OUTPUT"
        fi
        code=0
        "$SEALRUN" run "${arguments[@]}" --out "$WORK/runs" || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        for report in "$WORK"/runs/*/report.json; do
          [ -f "$report" ] || continue
          case $code in 0) verdict=pass ;; 1) verdict=fail ;; *) verdict=incomplete ;; esac
          printf '%s\n' "run-dir=${report%/*}" "verdict=$verdict" >> "$GITHUB_OUTPUT"
        done

    - name: Report
      if: ${{ !cancelled() && steps.verify.outputs.run-dir != '' }}
      shell: bash
      env:
        SEALRUN: ${{ steps.install.outputs.sealrun }}
        WORK: ${{ steps.install.outputs.work }}
        RUN_DIR: ${{ steps.verify.outputs.run-dir }}
      run: |
        "$SEALRUN" report "$RUN_DIR" --format github
        "$SEALRUN" report "$RUN_DIR" --format html --out "$WORK/runs/report.html"

    - name: Upload the evidence
      if: ${{ !cancelled() && steps.verify.outputs.run-dir != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.install.outputs.work }}/runs
        # A seal covers every file of the folder.
        include-hidden-files: true
        if-no-files-found: error

    - name: Save the cache
      id: save
      if: >-
        inputs.cache == 'true' && steps.cache.outputs.cache-hit != 'true' &&
        steps.verify.outputs.run-dir != '' && steps.verify.outputs.untrusted != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SEALRUN: ${{ steps.install.outputs.sealrun }}
      run: |
        rm -f "$RUNNER_TEMP/sealrun-cache.zip"
        if "$SEALRUN" cache save "$RUNNER_TEMP/sealrun-cache.zip"; then
          echo "saved=true" >> "$GITHUB_OUTPUT"
        else
          echo "::warning::sealrun could not save its cache."
        fi

    - name: Upload the cache
      if: steps.save.outputs.saved == 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/sealrun-cache.zip
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Exit as sealrun did
      shell: bash
      env:
        CODE: ${{ steps.verify.outputs.exit-code }}
        RUN_DIR: ${{ steps.verify.outputs.run-dir }}
      run: |
        if [ "$CODE" = 0 ] && [ -z "$RUN_DIR" ]; then
          echo "::error::sealrun made no run, so nothing was verified. Check the 'args' input."
          exit 3
        fi
        exit "${CODE:-3}"
