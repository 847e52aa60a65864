# Copy to .gitlab-ci.yml, and add a pipeline schedule for the default branch. The runner must reach the brokers.
# Variables: TOPICSYNC_URL, where you keep the Linux binary, and TOPICSYNC_SHA256, its checksum.
# Make the secrets that topicsync.yaml reads, such as ${GIT_TOKEN}, protected and masked, and scope
# them to the environment topics. Merge requests then never see them.
.topicsync:
  image: alpine:3
  before_script:
    - wget -q -O /usr/local/bin/topicsync "${TOPICSYNC_URL:?Set the variable TOPICSYNC_URL}"
    - echo "${TOPICSYNC_SHA256:?Set the variable TOPICSYNC_SHA256}  /usr/local/bin/topicsync" | sha256sum -c
    - chmod +x /usr/local/bin/topicsync

validate:
  extends: .topicsync
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - topicsync validate

sync:
  extends: .topicsync
  stage: deploy
  environment: topics
  # One at a time, and never stopped part-way.
  resource_group: topicsync
  interruptible: false
  timeout: 30m
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - topicsync sync
