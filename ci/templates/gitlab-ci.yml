# Needs a runner that may create namespaces and cgroups: a virtual machine, or privileged Docker.
#
# The change supplies two files, built in a separate job: its runner, and the driver that links
# its library. The harness, the corpus, the baseline and the waivers come from the base branch.
# So that a change cannot edit this file, keep it in another project and name it under
# Settings > CI/CD > CI/CD configuration file.
#
# Before the first merge request, start a pipeline manually, and commit the resulting baseline
# as reports/baseline.json. A baseline from another kernel would report lost coverage.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "web"

stages: [build, audit, gate]

default:
  image:
    name: mambaorg/micromamba:2-debian12-slim
    docker: {user: root}

.for-merge-requests:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

.from-target-branch:
  extends: .for-merge-requests
  variables:
    GIT_STRATEGY: none
  before_script:
    - command -v git || { apt-get update -qq && apt-get install -qq git ca-certificates; }
    # A new directory outside the workspace, which the change's artifacts cannot have written to.
    - trusted=$(mktemp -d /var/lib/stockade-gate.XXXXXX) && chmod 755 "$trusted"
    # The merge request's own project: in a fork's pipeline, CI_REPOSITORY_URL is the fork.
    - origin="${CI_MERGE_REQUEST_PROJECT_URL%%://*}://gitlab-ci-token:$CI_JOB_TOKEN@${CI_MERGE_REQUEST_PROJECT_URL#*://}.git"
    - git clone --quiet --depth 1 --branch "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" "$origin" "$trusted"
    - git -C "$trusted" remote remove origin
    - '"$trusted/ci/install-toolchain"'

baseline:
  stage: audit
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"
  script:
    - ci/install-toolchain
    - ci/gate baseline
  artifacts:
    paths: [reports/baseline.json]

build:
  extends: .for-merge-requests
  stage: build
  script:
    - ci/install-toolchain
    - ci/build
  artifacts:
    paths: [build/bin/stockade, build/bin/stockade-library-driver]

audit:
  extends: .from-target-branch
  stage: audit
  dependencies: [build]
  parallel: 2
  script:
    - >-
      "$trusted/ci/gate" run --runner build/bin/stockade --tier full
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_PIPELINE_ID/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: ["shards/$CI_PIPELINE_ID/$CI_NODE_INDEX/results.json"]

gate:
  extends: .from-target-branch
  stage: gate
  dependencies: [audit]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  script:
    - >-
      "$trusted/ci/gate" report "shards/$CI_PIPELINE_ID"/* --out audit-report
  artifacts:
    when: always
    paths: [audit-report]
    reports:
      junit: audit-report/junit.xml
