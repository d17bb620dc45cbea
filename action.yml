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
  matrix:
    description: Which matrix cells run, as for `--matrix`, such as `all` or `python=3.11,3.13`.
    default: ""
  trust-own-branches:
    description: Whether a pull request from a branch of this repository runs as own code, `true` or `false`.
    default: "false"
  secrets:
    description: Variables of the step to grant as secrets, each as for `--secret`, such as `NPM_TOKEN:ci`. Only own code gets them.
    default: ""
  token:
    description: "The token with which reviews are read. It needs `pull-requests: read`."
    default: ${{ github.token }}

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
  bundle:
    description: The file that `sealrun replay` takes; empty if the run passed.
    value: ${{ steps.verify.outputs.bundle }}
  approved-by:
    description: Who approved the pull request's head commit; empty if nobody did.
    value: ${{ steps.verify.outputs.approved-by }}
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
        SEALRUN_OUT: ${{ steps.install.outputs.work }}/runs
        SEALRUN_ARGS: ${{ inputs.args }}
        SEALRUN_ARTIFACT: ${{ inputs.artifact-name }}
        SEALRUN_MATRIX: ${{ inputs.matrix }}
        SEALRUN_SECRETS: ${{ inputs.secrets }}
        SEALRUN_TRUST_OWN_BRANCHES: ${{ inputs.trust-own-branches }}
        SEALRUN_GITHUB_TOKEN: ${{ inputs.token }}
      run: exec "$SEALRUN" forge github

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
      if: inputs.cache == 'true' && steps.cache.outputs.cache-hit != 'true' && steps.verify.outputs.may-save == 'true'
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
      run: exit "${CODE:-3}"
