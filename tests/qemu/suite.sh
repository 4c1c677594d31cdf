# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the suites for the patched QEMU share.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "${BASH_SOURCE[0]}")/../clients/guest/suite.sh"

TOOLS=build/qemu
VIRTIO_GPU_ID=0x1050
STRICT_GL=$PWD/$TOOLS/strict-gl.so
QEMU_LOG=/run/rig/qemu.log
# See switches.h. Suites run side by side, so each has its own.
export NEPTUNE_SWITCHES=$TOOLS/switch-${0##*/}

build_tools()
{
	rm -f "$NEPTUNE_SWITCHES".*
	integrations/qemu/build --path >/dev/null && tools/vm/build tests/qemu
}

# run_patched OPTION...
run_patched()
{
	run_in_guest --qemu patched --device gl --resolution "$SMALL_SCREEN" "$@"
}

# run_with_viewer LOG [MILLIHERTZ [PROPERTY]]: on the D-Bus display, with a stand-in GPU.
run_with_viewer()
{
	if [ -z "${NEPTUNE_IN_ROOT:-}" ]; then
		build_tools && exec tools/vm/in-root env KERNEL="${KERNEL:-}" dbus-run-session \
			"$SCRIPT" "$PATTERN"
		return
	fi
	$TOOLS/listener "${@:2:1}" >"$1" &
	NEPTUNE_QEMU_PRELOAD=$STRICT_GL run_patched --gpu tiling \
		--device-args "venus=false${2:+,neptune-refresh=$2}${3:+,$3}" \
		--qemu-args "-display dbus,gl=on,rendernode=/dev/null"
}

# Take the device from the kernel, for check_wire.
take_device()
{
	device=$(dirname "$(grep -lx $VIRTIO_GPU_ID /sys/bus/pci/devices/*/device)")
	echo "${device##*/}" >"$device/driver/unbind" &&
		echo 0 >/proc/sys/vm/compact_unevictable_allowed
}

# traces EVENT REGEX CASE: that case of wire passes. Print how many such events it made.
traces()
{
	local start

	vmctl monitor trace-event "$1" on >&2 && start=$(wc -l <$QEMU_LOG) &&
		$TOOLS/wire "$device" "$3" && vmctl monitor trace-event "$1" off >&2 || return
	tail -n +$((start + 1)) $QEMU_LOG | grep -cE "$1 .*$2" || :
}

# traced EVENT REGEX CASE
traced()
{
	local count

	count=$(traces "$@") && echo "$count events" && ((count > 0))
}

# check_wire PREFIX CASE...
check_wire()
{
	local name

	for name in "${@:2}"; do
		check "$1: $name" $TOOLS/wire "$device" "$name"
	done
}
