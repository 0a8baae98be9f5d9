name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # For macOS and Windows, the tests run on the very binary that is then packed.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-2022]
        node: [20, 22, 24, 26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci --ignore-scripts
      - run: npm run build:prebuilt
      - run: npx mocha
      # These would need Ubuntu's glibc, so the pack job builds its own.
      - uses: actions/upload-artifact@v4
        if: runner.os != 'Linux'
        with:
          name: prebuilds-${{ matrix.os }}-${{ matrix.node }}
          path: prebuilds

  musl:
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
    runs-on: ubuntu-latest
    container: node:${{ matrix.node }}-alpine
    timeout-minutes: 30
    defaults:
      run:
        shell: sh
    steps:
      - run: apk add --no-cache g++ linux-headers make python3
      - uses: actions/checkout@v4
      - run: npm ci --ignore-scripts
      - run: npm run build:prebuilt
      - run: npx mocha
      - uses: actions/upload-artifact@v4
        with:
          name: prebuilds-musl-${{ matrix.node }}
          path: prebuilds

  # With the binaries of every job that passed.
  pack:
    needs: [test, musl]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuilds-*
          path: prebuilds
          merge-multiple: true
      - uses: mamba-org/setup-micromamba@v2
      - run: npm run pack:all
      - run: npm run test:package
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: green-threads-*.tgz
