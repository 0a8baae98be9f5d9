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

make -s -j "$(nproc)" -f scripts/windows/Makefile NODE_EXE="$node_exe" NODE_HEADERS="$(release_folder "$version")/include/node" \
  OUT="build/windows-$version" BINARY="build/windows-$version/prebuilds/win32-x64/green-threads.abi$(node -p process.versions.modules).node"

# With no debugger, a process that crashes just ends. Wine asks for no .NET and no browser either.
folder=$(mktemp -d)
export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='winedbg.exe,mscoree,mshtml=d'
trap 'wineserver -k || true; rm -rf "$folder"' EXIT
wine winecfg -v win10 >"$folder/log" 2>&1 || { cat "$folder/log"; exit 1; }

# Node under Wine cannot open a pipe of Linux's, so it writes to a file.
(($#)) || set -- 'test/*/*.test.js'
: >"$folder/log"
GREEN_THREADS_PREBUILD=build/windows-$version wine "$node_exe" node_modules/mocha/bin/mocha.js --no-config --timeout 120000 "$@" \
  >>"$folder/log" 2>&1 </dev/null &
tail -n +1 -f --pid=$! "$folder/log"
wait $!
