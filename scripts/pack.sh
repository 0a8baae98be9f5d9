#!/usr/bin/env bash
# Packs a tarball with Linux binaries for x64 and arm64 and every Node, and any others in prebuilds/.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/programs.sh

install_from_debian binutils make python3
install_compilers
npm ci --ignore-scripts
for version in "${!releases[@]}"; do
  for arch in x64 arm64; do
    echo "Building for Node $version on $arch."
    install_release "$version" "$arch"
    build_binary "$version" "$arch" >/dev/null
  done
done
npm pack
