# A tag such as v1.2.3 builds the wheels, tries each, and publishes them.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch: # builds and tries them, and publishes nothing
permissions:
  contents: read

jobs:
  linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: debian:12 # its C library decides the oldest system that the wheel serves
    steps:
      - uses: actions/checkout@v4
      - run: ./dev wheel
      - run: packaging/try-wheel.sh dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  macos:
    runs-on: macos-15
    env:
      MACOSX_DEPLOYMENT_TARGET: "15.0" # that of Homebrew's libraries
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: brew install re2c lemon xxhash libyaml yajl utf8proc pcre2 libmd
      - run: pip wheel --no-deps --wheel-dir dist .
      - run: packaging/try-wheel.sh dist/*.whl
      - name: The program needs only the system's libraries
        run: test "$(otool -L build/try-wheel/bin/lineage | grep -c /opt/homebrew)" = 0
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-macos
          path: dist/*.whl

  publish:
    if: github.ref_type == 'tag'
    needs: [linux, macos]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write # trusted publishing
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: The tag is the wheels' version
        run: ls dist/lineage_sql-"${GITHUB_REF_NAME#v}"-*.whl
      - uses: pypa/gh-action-pypi-publish@release/v1
