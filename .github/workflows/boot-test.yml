# Builds the image from 1bit-os.toml and boots it in a VM. It needs no secret.
#
# `1bit-os init` copies it to a new project. There, set the repository variable ONEBIT_OS_REPOSITORY to OWNER/NAME of
# a public copy of 1bit OS, and ONEBIT_OS_REF to the commit that you use.
name: Boot test

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  boot-test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      # Without a Debian mirror in this variable, packages come from the built-in list of public ones.
      ONEBIT_OS_MIRROR: ${{ vars.ONEBIT_OS_MIRROR }}
      ONEBIT_OS_CACHE: ${{ github.workspace }}/cache
    steps:
      - uses: actions/checkout@v7
        with:
          path: project
          persist-credentials: false

      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.ONEBIT_OS_REPOSITORY || github.repository }}
          ref: ${{ vars.ONEBIT_OS_REF }}
          path: 1bit-os
          persist-credentials: false

      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: "25"
          cache: maven

      - name: Allow user namespaces and KVM
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          # Without KVM, the VM is emulated.
          if [ -e /dev/kvm ]; then sudo chmod 0666 /dev/kvm; fi

      # Only the downloads: making the rest again is about as quick as fetching it.
      - id: restore
        uses: actions/cache/restore@v6
        with:
          path: ${{ env.ONEBIT_OS_CACHE }}/downloads
          # A failed run may have saved only a part, so each run has a key of its own and takes the newest match.
          key: 1bit-os-${{ hashFiles('project/third_party/debian.lock') }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            1bit-os-${{ hashFiles('project/third_party/debian.lock') }}-
            1bit-os-

      - id: restored
        run: echo "files=${{ hashFiles('cache/downloads/*') }}" >>"$GITHUB_OUTPUT"

      - name: Build
        working-directory: project
        run: ../1bit-os/1bit-os build

      - name: Boot and test
        working-directory: project
        run: ../1bit-os/1bit-os test

      # Also after a failure, since mirrors drop old packages.
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() && hashFiles('cache/downloads/*') != steps.restored.outputs.files }}
        with:
          path: ${{ env.ONEBIT_OS_CACHE }}/downloads
          key: ${{ steps.restore.outputs.cache-primary-key }}

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: boot-test
          path: |
            project/out/junit.xml
            project/out/serial.log
