# Copy to .github/workflows/. The runner must reach the brokers.
# Repository variables: TOPICSYNC_URL, where you keep the Linux binary, and TOPICSYNC_SHA256, its checksum.
# Put the secrets in an environment named topics that only main may use. topicsync.yaml reads them
# as ${GIT_TOKEN} and ${KAFKA_PASSWORD}.
name: Sync topics

on:
  push:
    branches: [main]
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

# One at a time, and never stopped part-way. Each syncs the newest main, so a run dropped from the queue loses nothing.
concurrency:
  group: topicsync
  cancel-in-progress: false

permissions:
  contents: read

jobs:
  sync:
    runs-on: ubuntu-latest
    environment: topics
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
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
