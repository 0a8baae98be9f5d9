#!/usr/bin/env bash
# Runs mocha on Node's release for Linux arm64, under qemu-user. Arguments go to mocha: with none, it runs every test.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/programs.sh

version=${NODE_VERSION-24}
install_from_debian binutils make python3 qemu-user libstdc++6-arm64-cross libatomic1-arm64-cross
install_compilers
install_release "$version"
install_release "$version" arm64
[[ ${BUILD-} == no ]] || build_binary "$version" arm64 >/dev/null

# The kernel cannot start an arm64 program, so children start through this script too.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
echo "process.execPath = '$folder/node';" >"$folder/own-path.js"
cat >"$folder/node" <<END
#!/bin/sh
export NODE_OPTIONS="\$NODE_OPTIONS --require $folder/own-path.js"
# Under the permission model, Node may not read that file.
[ "\$1" != --permission ] || unset NODE_OPTIONS
exec qemu-aarch64 -L /usr/aarch64-linux-gnu '$(release_folder "$version" arm64)/bin/node' "\$@"
END
chmod +x "$folder/node"

# In a copy of the project, where no build for this machine hides the prebuilt binary.
mkdir "$folder/project"
copy_tree "$folder/project"
cp -a node_modules prebuilds "$folder/project"
cd "$folder/project"
run_mocha() {
  GREEN_THREADS_TEST_EMULATOR=qemu "$folder/node" node_modules/mocha/bin/mocha.js --no-config --require test/support/skipped.js --timeout 300000 "$@"
}

if (($#)); then
  run_mocha "$@"
  exit
fi
# A process for each file, since qemu's memory only grows. Its output comes in one piece.
run_file() {
  local output status=0
  output=$(run_mocha --reporter dot "$1" 2>&1) || status=1
  printf '== %s: exit %d\n%s\n\n' "$1" "$status" "$output"
  return "$status"
}
export folder
export -f run_mocha run_file
printf '%s\n' test/*/*.test.js | xargs -n 1 -P "$(nproc)" bash -c 'run_file "$0"'
