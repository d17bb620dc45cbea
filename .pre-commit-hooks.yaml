- id: sealrun
  name: sealrun
  description: Verify what is staged, in sealed containers.
  entry: sealrun run --staged
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
