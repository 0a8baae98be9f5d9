#!/usr/bin/env bash
# Builds for Windows x64, and runs mocha on Node's release for it under Wine. Arguments go to mocha: with none, it runs every test.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/programs.sh

version=${NODE_VERSION-24}
install_from_debian "${windows_tools[@]}"
install_release "$version"
install_windows_release "$version"
node_exe=$(release_folder "$version" windows)/bin/node.exe
PATH=$(release_folder "$version")/bin:$PATH

# The binary is for these tests alone, so it goes into a copy of the project, where no tarball will find it.
folder=$(mktemp -d)
export WINEPREFIX=$folder/wine
trap 'wineserver -k 2>/dev/null || true; rm -rf "$folder"' EXIT
mkdir -p "$folder/project/build/temporary"
copy_tree "$folder/project"
cp -a node_modules "$folder/project"
make -s -j "$(nproc)" -f scripts/windows/Makefile NODE_EXE="$node_exe" NODE_HEADERS="$(release_folder "$version")/include/node" \
  OUT="build/windows-$version" BINARY="$folder/project/prebuilds/win32-x64/green-threads.abi$(node -p process.versions.modules).node"
cd "$folder/project"

# With no debugger, a process that crashes just ends. Nor does Wine look for .NET or a browser.
export WINEDEBUG=-all WINEDLLOVERRIDES='winedbg.exe,mscoree,mshtml=d' GREEN_THREADS_TEST_EMULATOR=wine
wine winecfg -v win10 >"$folder/log" 2>&1 || { cat "$folder/log"; exit 1; }

# Node under Wine cannot open a pipe of Linux's, so it writes to a file.
(($#)) || set -- 'test/*/*.test.js'
: >"$folder/log"
NODE_OPTIONS="--require Z:$PWD/scripts/windows/preload.js" wine "$node_exe" node_modules/mocha/bin/mocha.js \
  --no-config --require test/support/skipped.js --timeout 90000 "$@" >>"$folder/log" 2>&1 </dev/null &
tail -n +1 -f --pid=$! "$folder/log"
wait $!
