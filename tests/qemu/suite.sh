# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the suites for the patched QEMU share.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "${BASH_SOURCE[0]}")/../clients/guest/suite.sh"

TOOLS=build/qemu
VIRTIO_GPU_ID=0x1050

build_tools()
{
	integrations/qemu/build --path >/dev/null && tools/vm/build tests/qemu
}

# run_patched OPTION...
run_patched()
{
	run_in_guest --qemu patched --device gl --resolution "$SMALL_SCREEN" "$@"
}

# run_with_viewer LOG [MILLIHERTZ]: on the D-Bus display, with a stand-in for its GPU.
run_with_viewer()
{
	if [ -z "${NEPTUNE_IN_ROOT:-}" ]; then
		build_tools && exec tools/vm/in-root env KERNEL="${KERNEL:-}" dbus-run-session \
			"tests/suites/${0##*/}" "$PATTERN"
		return
	fi
	$TOOLS/listener $TOOLS/hold "${@:2}" >"$1" &
	NEPTUNE_QEMU_PRELOAD=$PWD/$TOOLS/pretend-gpu.so run_patched \
		--device-args "venus=false${2:+,neptune-refresh=$2}" \
		--qemu-args "-display dbus,gl=on,rendernode=/dev/null"
}

# Take the device from the kernel, for check_wire.
take_device()
{
	device=$(dirname "$(grep -lx $VIRTIO_GPU_ID /sys/bus/pci/devices/*/device)")
	echo "${device##*/}" >"$device/driver/unbind" &&
		echo 0 >/proc/sys/vm/compact_unevictable_allowed
}

# check_wire PREFIX CASE...
check_wire()
{
	local name

	for name in "${@:2}"; do
		check "$1: $name" $TOOLS/wire "$device" "$name"
	done
}
