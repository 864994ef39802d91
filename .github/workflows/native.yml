# Runs the README's `install` and the bindings' tests natively on each system.
# To add a GPU, set the repository's variable GPU_RUNNER to the label of a Linux runner that has one.
name: native

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  cpu:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2022]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: julia-actions/setup-julia@v3
        with:
          version: "1"
      - name: Put MSVC on the path
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $studio = & "${env:ProgramFiles(x86)}/Microsoft Visual Studio/Installer/vswhere.exe" -latest -property installationPath
          & "$studio/Common7/Tools/Launch-VsDevShell.ps1" -Arch amd64 -HostArch amd64 -SkipAutomaticLocation
          "INCLUDE=$env:INCLUDE", "LIB=$env:LIB" | Add-Content $env:GITHUB_ENV
          Get-Command cl, rc | ForEach-Object { Split-Path $_.Source } | Add-Content $env:GITHUB_PATH
      - run: python -m pip install .
      - run: bash scripts/try-install cpu

  gpu:
    # Code from a pull request never runs on a machine of our own.
    if: vars.GPU_RUNNER != '' && github.event_name != 'pull_request'
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: julia-actions/setup-julia@v3
        with:
          version: "1"
      - run: python -m pip install .
      - run: bash scripts/try-install gpu
