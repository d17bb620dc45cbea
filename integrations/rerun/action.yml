name: sealrun rerun
description: After a review, rerun the gate's earlier runs for that commit if they disagree with the review's run.

inputs:
  token:
    description: "The token with which runs are listed and rerun. It needs `actions: write`."
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install sealrun
      id: install
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        work=$(mktemp -d "$RUNNER_TEMP/sealrun.XXXXXX")
        SEALRUN_VENV=$work/venv bash "$GITHUB_ACTION_PATH/../../scripts/sealrun" --version
        echo "sealrun=$work/venv/bin/sealrun" >> "$GITHUB_OUTPUT"

    - name: Rerun what the review outdates
      shell: bash
      env:
        SEALRUN: ${{ steps.install.outputs.sealrun }}
        SEALRUN_GITHUB_TOKEN: ${{ inputs.token }}
      run: exec "$SEALRUN" forge github-rerun
