# Add these jobs to .gitlab-ci.yml beside your own, or include the file. The runner must allow Docker-in-Docker.
# Set the variable SEALRUN_SOURCE to a path or to git+https://YOUR-HOST/sealrun.git@COMMIT.
# docs/ci.md lists the other variables.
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
    SEALRUN_OWN_CACHE: pull
    SEALRUN_SHARED_CACHE: pull
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        SEALRUN_OWN_CACHE: pull-push
        SEALRUN_SHARED_CACHE: push
  # Other jobs run the change's code outside a sandbox, so their artifacts and variables must not arrive here.
  dependencies: ["sealrun:approve"]
  cache:
    # The default branch's own cache, which GitLab keeps from unprotected branches.
    - key: sealrun-branch-$CI_COMMIT_REF_SLUG
      paths: [.sealrun-ci/cache.zip]
      policy: $SEALRUN_OWN_CACHE
      when: always
    # A copy that merge requests only read, and that the default branch only writes.
    - key: sealrun-shared
      unprotect: true
      paths: [.sealrun-ci/cache.zip]
      policy: $SEALRUN_SHARED_CACHE
      when: always
  script:
    - |
      # -I keeps Python from importing the checkout's own modules.
      tools=$(mktemp -d)
      python3 -I -m venv "$tools"
      "$tools/bin/python" -I -m pip install --quiet "${SEALRUN_SOURCE:?set it to the path or git URL of sealrun}"
      sealrun=$tools/bin/sealrun
    - '"$sealrun" forge gitlab'
  artifacts:
    when: always
    paths: [.sealrun-ci/out/]
    reports:
      junit: .sealrun-ci/out/junit.xml

# To accept what a merge request does to the base's tests and checks, run this job and then retry `sealrun`.
sealrun:approve:
  stage: .pre
  image: python:3.13
  inherit:
    default: [tags]
  variables:
    GIT_STRATEGY: none
  rules:
    # In a fork's own pipeline, the author could run it.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: manual
      allow_failure: true
  script:
    - |
      rm -rf .sealrun-ci
      mkdir .sealrun-ci
      commit=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
      echo "1 $CI_MERGE_REQUEST_ID $commit $GITLAB_USER_LOGIN" > .sealrun-ci/approval
      echo "$GITLAB_USER_LOGIN approves commit $commit. Now retry the job sealrun."
  artifacts:
    paths: [.sealrun-ci/approval]
    # GitLab refuses to retry a job whose dependency has expired.
    expire_in: never
