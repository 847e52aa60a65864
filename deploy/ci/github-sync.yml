# Copy to .github/workflows/. The runner must reach the brokers.
# Repository variables: TOPICSYNC_URL, where you keep the Linux binary, and TOPICSYNC_SHA256, its checksum.
# Put the secrets in an environment named topics that only the default branch may use. topicsync.yaml
# reads them as ${GIT_TOKEN} and ${KAFKA_PASSWORD}.
# To use GITHUB_TOKEN as GIT_TOKEN, turn on "Allow GitHub Actions to create and approve pull requests" under
# Settings, Actions, General, and permit contents, pull-requests and statuses: write, and issues: read, below.
name: Sync topics

on:
  push:
    # A filter cannot name the default branch, so the job does.
    branches-ignore: ["topicsync/**", "gh-readonly-queue/**"]
  # The merge queue waits for topicsync/plan. On merge_group, the queued copy of this file would get the
  # secrets. This event runs the default branch's, and topicsync reads the queued commit only as data.
  workflow_run:
    workflows: [Validate topics]
    types: [completed]
    branches: ["gh-readonly-queue/**"]
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sync:
    if: github.event_name == 'schedule' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    # One at a time, and never stopped part-way. Each syncs the newest commit, so a waiting job that is dropped loses nothing.
    concurrency:
      group: topicsync
      cancel-in-progress: false
    runs-on: ubuntu-latest
    environment: topics
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }}
          persist-credentials: false
      - name: Install topicsync
        working-directory: ${{ runner.temp }}
        env:
          URL: ${{ vars.TOPICSYNC_URL }}
          SHA256: ${{ vars.TOPICSYNC_SHA256 }}
        run: |
          curl --fail --silent --show-error --location --output topicsync "${URL:?Set the variable TOPICSYNC_URL}"
          echo "${SHA256:?Set the variable TOPICSYNC_SHA256}  topicsync" | sha256sum --check
          chmod +x topicsync
      - name: Sync
        env:
          # Not GITHUB_TOKEN: checks would not start by themselves on the pull requests that it opens.
          GIT_TOKEN: ${{ secrets.TOPICSYNC_GIT_TOKEN }}
          KAFKA_PASSWORD: ${{ secrets.KAFKA_PASSWORD }}
        run: '"$RUNNER_TEMP/topicsync" sync'
