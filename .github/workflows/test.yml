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
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - run: ./scripts/test -Dtestbed.docker=false ${{ github.event_name == 'push' && '--all' || '' }}
