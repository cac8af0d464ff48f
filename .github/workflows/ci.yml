name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # .ci/release reads the last release
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Ubuntu's AppArmor policy otherwise keeps an ordinary user's bwrap from using a namespace.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The runner's image lets anyone write here, and Fence admits no program that is kept so.
      - name: Close /opt to other users
        run: sudo chmod go-w /opt
      - name: Test as root and as an ordinary user
        run: sudo -H env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Run the contract on Seatbelt
        run: .ci/macos
