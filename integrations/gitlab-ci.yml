# Copy this job into .gitlab-ci.yml, or include the file. It needs a runner that allows Docker-in-Docker.
# Set the variable SEALRUN_SOURCE to a path or to git+https://YOUR-HOST/sealrun.git@COMMIT.
sealrun:
  stage: test
  image: python:3.13
  services:
    - name: docker:28-dind
      alias: docker
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    key: sealrun
    paths: [.sealrun-ci/cache.zip]
    when: always
  script:
    - |
      # GitLab keeps only files inside the checkout, where a commit could have put its own.
      if [ -n "$(git ls-files .sealrun-ci)" ]; then
        echo "sealrun: this job needs .sealrun-ci for itself. Remove it from the repository."
        exit 2
      fi
      rm -rf .sealrun-ci/out
      mkdir -p .sealrun-ci/out
      echo '*' > .sealrun-ci/.gitignore
    - |
      # -I keeps Python from importing the checkout's own modules.
      tools=$(mktemp -d)
      python3 -I -m venv "$tools"
      "$tools/bin/python" -I -m pip install --quiet "${SEALRUN_SOURCE:?set it to the path or git URL of sealrun}"
      sealrun=$tools/bin/sealrun
    - |
      if [ -f .sealrun-ci/cache.zip ]; then
        "$sealrun" cache restore .sealrun-ci/cache.zip || echo "sealrun: running without the cache"
      fi
    - |
      set --
      if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then
        set -- --untrusted --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      fi
      code=0
      "$sealrun" run "$@" --out .sealrun-ci/out || code=$?
    - |
      for report in .sealrun-ci/out/*/report.json; do
        [ -f "$report" ] || continue
        run=${report%/*}
        evidence=$CI_JOB_URL/artifacts/file/$run
        "$sealrun" report "$run" --format junit --evidence-url "$evidence" --out .sealrun-ci/out/junit.xml
        "$sealrun" report "$run" --format html --evidence-url "$evidence" --out .sealrun-ci/out/report.html
      done
    - |
      if [ -z "${CI_MERGE_REQUEST_IID:-}" ]; then
        rm -f .sealrun-ci/cache.zip
        "$sealrun" cache save .sealrun-ci/cache.zip || echo "sealrun: the cache was not saved"
      fi
    - exit "$code"
  artifacts:
    when: always
    paths: [.sealrun-ci/out/]
    reports:
      junit: .sealrun-ci/out/junit.xml
