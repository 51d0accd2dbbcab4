name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # The formatters and linters give other results in other versions.
    container: debian:12
    timeout-minutes: 30
    steps:
      - name: Install the tools of the optional tests
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git g++ mandoc zsh fish
      - uses: actions/checkout@v4
      - run: .ci/run
