# Copy to .github/workflows/. It needs no secret, so it is safe on forks' pull requests.
# Repository variables: TOPICSYNC_URL, where you keep the Linux binary, and TOPICSYNC_SHA256, its checksum.
# github-sync.yml refers to this name.
name: Validate topics

on: [pull_request, merge_group]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
        with:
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
      - name: Validate
        run: '"$RUNNER_TEMP/topicsync" validate'
