name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The runner's own image has MySQL and Docker, which the testbed would use in place of the servers that the docs name.
    container:
      image: debian:12
      options: --init # Tests kill processes, and something must reap them.
    timeout-minutes: 90
    env:
      LANG: C.UTF-8
    steps:
      # Without Git the checkout has no history, and the compatibility test builds the last release from it.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - run: ./scripts/test -Dtestbed.docker=false ${{ github.event_name == 'push' && '--all' || '' }}
