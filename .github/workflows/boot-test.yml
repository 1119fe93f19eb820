# Builds the image from 1bit-os.toml and boots it in a VM. It needs no secret.
#
# To use it for a definition of your own, copy it to that repository and set the repository variable
# ONEBIT_OS_REPOSITORY to OWNER/NAME of a public copy of 1bit OS, and ONEBIT_OS_REF to the commit that you use.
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
      - uses: actions/checkout@v5
        with:
          path: project
          persist-credentials: false

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.ONEBIT_OS_REPOSITORY || github.repository }}
          ref: ${{ vars.ONEBIT_OS_REF }}
          path: 1bit-os
          persist-credentials: false

      - uses: actions/setup-java@v5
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
      - uses: actions/cache@v4
        with:
          path: ${{ env.ONEBIT_OS_CACHE }}/downloads
          key: 1bit-os-${{ hashFiles('project/third_party/debian.lock') }}

      - name: Build
        working-directory: project
        run: ../1bit-os/1bit-os build

      - name: Boot and test
        working-directory: project
        run: ../1bit-os/1bit-os test

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: boot-test
          path: |
            project/out/junit.xml
            project/out/serial.log
