#!/usr/bin/env bash
# Runs mocha on Node's release for Linux arm64, in an emulated machine with Debian's kernel and no network.
# Helpers can run there, as they cannot under qemu-user. Arguments go to mocha: with none, it runs their tests.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/programs.sh

version=${NODE_VERSION-24}
install_from_debian binutils cpio make python3 qemu-system-arm libstdc++6-arm64-cross libatomic1-arm64-cross
install_compilers
install_release "$version"
install_release "$version" arm64
[[ ${BUILD-} == no ]] || build_binary "$version" arm64 >/dev/null
(($#)) || set -- test/tiers/{helper-launch,isolation,spill}.test.js

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
root=$folder/root
mkdir -p "$folder"/{lists/partial,packages} "$root"/{bin,dev,proc,project,sys,tmp,usr/bin}

# With lists of its own, so that this machine's packages stay as they are.
apt=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
  -o Dir::State::lists="$folder/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$folder")
apt-get "${apt[@]}" update
kernel=$(apt-cache "${apt[@]}" depends linux-image-cloud-arm64 | awk '$1 == "Depends:" { print $2 }')
(cd "$folder" && apt-get "${apt[@]}" download "$kernel" busybox-static)
for package in "$folder"/*.deb; do dpkg -x "$package" "$folder/packages"; done

cp "$folder/packages/bin/busybox" "$(release_folder "$version" arm64)/bin/node" "$root/bin"
cp -a /usr/aarch64-linux-gnu/lib "$root"
copy_tree "$root/project"
cp -a node_modules prebuilds "$root/project"
cat >"$root/init" <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs none /dev && mount -t proc none /proc && mount -t sysfs none /sys && ip link set lo up
cd /project
export PATH=/bin GREEN_THREADS_TEST_EMULATOR=qemu-system GREEN_THREADS_TEST_ISOLATION=${GREEN_THREADS_TEST_ISOLATION-}
node node_modules/mocha/bin/mocha.js --no-config --require test/support/skipped.js --timeout 300000 --no-color ${*@Q} 2>&1 </dev/null
echo "mocha's exit status: \$?"
poweroff -f
END
chmod +x "$root/init"
(cd "$root" && find . | cpio --quiet -o -H newc) >"$folder/files"

qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp 2 -m 6G -nic none -nographic -no-reboot \
  -kernel "$folder"/packages/boot/vmlinuz-* -initrd "$folder/files" -append 'console=ttyAMA0 quiet panic=-1' </dev/null | tee "$folder/log"
grep -q "^mocha's exit status: 0" "$folder/log"
