# A tag such as v0.1.0 makes a draft release. Started by hand, this only builds and tests.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      # Each is built on its own kind of machine, so that it can be run. An older Ubuntu asks for an older glibc.
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      # Users then need no Visual C++ runtime.
      RUSTFLAGS: ${{ contains(matrix.target, 'msvc') && '-C target-feature=+crt-static' || '' }}
      BINARY: target/${{ matrix.target }}/release/avrhash-sim${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: dtolnay/rust-toolchain@stable
        with:
          targets: ${{ matrix.target }}

      - name: Build the command
        run: cargo build --release --locked --package avrhash-sim
      - name: The tag names its version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "avrhash-sim ${GITHUB_REF_NAME#v}"
      - name: It gives the published results
        run: '"$BINARY" bench --format markdown | diff - docs/results.md'
      - name: Its engines agree with the stepper
        run: cargo test --release --locked --package avrhash-tests --test engines
      - name: Pack it
        run: |
          name=avrhash-sim-$CARGO_BUILD_TARGET
          mkdir dist "$name"
          cp "$BINARY" README.md LICENSE-* "$name"
          if [[ $RUNNER_OS == Windows ]]; then
            python -m zipfile --create "dist/$name.zip" "$name"
          else
            tar --create --gzip --file "dist/$name.tar.gz" "$name"
          fi
      - name: Write the playground, which is the same for every system
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: '"$BINARY" playground -o dist/playground.html'

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          # On Linux this runs in a container, which must not reuse what was linked to a newer glibc.
          args: --release --out wheels --target-dir target/wheel
      - name: The wheel gives the command and the module
        run: |
          python -m pip install wheels/*.whl
          avrhash-sim run sha512.paper@atmega128
          python -c 'import avrhash_sim; assert avrhash_sim.run("sha512.paper@atmega128").ok'
          cp wheels/*.whl dist

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- avrhash* playground.html >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
