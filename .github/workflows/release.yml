name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, vscode: linux-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, vscode: linux-arm64 }
          - { runner: macos-15, target: x86_64-apple-darwin, vscode: darwin-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, vscode: darwin-arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, vscode: win32-x64 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      VSCODE_TARGET: ${{ matrix.vscode }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: rustup update stable && rustup target add "$TARGET"
      - name: Build the archive
        run: scripts/package "$TARGET"
      - name: Build the wheel
        run: |
          pipx install maturin==1.17.3
          # The Linux binary is static, so one wheel serves both glibc and musl.
          case $TARGET in *linux*) set -- --compatibility manylinux2014 musllinux_1_2 ;; esac
          scripts/wheel --release --target "$TARGET" "$@"
      - name: Build the extension
        working-directory: editors/vscode
        run: |
          npm ci
          binary=$(find "../../target/dist/foreplan-$TARGET" -maxdepth 1 -type f -name 'foreplan*')
          npm run package -- --binary "$binary" --target "$VSCODE_TARGET" --out "../../target/dist/foreplan-$VSCODE_TARGET.vsix"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.vsix
            target/dist/*.whl

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - working-directory: dist
        run: |
          sha256sum -- *.tar.gz *.vsix *.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}

  pypi:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: artifacts
          merge-multiple: true
      - run: mkdir dist && mv artifacts/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
