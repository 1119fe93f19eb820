# Runs the tests that are too slow for each push: updates, rollbacks and whole weekly jobs on booted images.
name: Long tests

on:
  schedule:
    - cron: "43 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v7
        with:
          # One test builds the first released version from the history.
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: "25"
          cache: maven

      - name: Allow user namespaces and KVM
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          if [ -e /dev/kvm ]; then sudo chmod 0666 /dev/kvm; fi

      - name: Test
        env:
          # The tests ask no public mirror by themselves. This one must still have the index that the lock is from.
          ONEBIT_OS_MIRROR: ${{ vars.ONEBIT_OS_MIRROR }}
        # Some tests need root, and in CI a skipped test fails.
        run: sudo --preserve-env=CI,JAVA_HOME,ONEBIT_OS_MIRROR ./run-tests --long

      - uses: actions/upload-artifact@v7
        if: ${{ failure() }}
        with:
          name: long-tests
          path: "*/target/surefire-reports"
