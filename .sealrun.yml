ci:
  waive:
    "ci.yml:engine": a sandbox has no container engine and no browser
    "ci.yml:sealrun": it is the job that starts sealrun
