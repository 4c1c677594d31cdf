#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 50
# kernels: 7.3
# slow: 6.12 7.3
#
# A guest that shows a picture reboots, shows it again and powers off, and QEMU
# exits with 0. The slow runs do so on every kind of device and display. Displays
# that need a render node get tests/tiling-gpu.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

TOOLS=build/qemu
REBOOTED=/run/rig/rebooted

is_on_screen()
{
	grep -q "allocated by = $1" /sys/kernel/debug/dri/0/state
}

show_picture()
{
	if [[ $NEPTUNE_DEVICE == *gl ]]; then
		PATIENCE=60; start kmscube stdbuf -oL kmscube
		await kmscube is_on_screen kmscube && logged kmscube 'renderer: "virgl'
	else
		echo picture >/dev/tty1 && eventually is_on_screen '\[fbcon'
	fi
}

if in_guest; then
	mkdir -p $LOGS && mkfifo $SILENCE && show_picture || exit
	# QEMU crashes in the second boot of its vhost-user test device, under any driver.
	if [[ ! -e $REBOOTED && $NEPTUNE_DEVICE != ref ]]; then
		touch $REBOOTED && busybox reboot -f
	else
		busybox poweroff -f
	fi
	exit 1
fi

if [ -z "${NEPTUNE_IN_ROOT:-}" ]; then
	tools/vm/build tests/{qemu,udmabuf-stand-in} &&
		exec tools/vm/in-root env KERNEL="${KERNEL:-7.3}" \
		dbus-run-session xvfb-run --auto-servernum --server-args "-screen 0 640x480x24 -noreset" \
		"tests/suites/${0##*/}" "$PATTERN"
	exit
fi

# cycles DEVICE DISPLAY [OPTION...]
cycles()
{
	local ui=$2

	if [[ $ui == dbus,gl=on || $ui == egl-headless ]]; then
		ui+=,rendernode=/dev/null
		export NEPTUNE_GPU=tiling
		# These displays export dma-bufs, also for a device without 3D.
		[[ $1 == *gl ]] ||
			export NEPTUNE_QEMU_PRELOAD=$PWD/build/udmabuf-stand-in/udmabuf-stand-in.so
	fi
	: >$TOOLS/viewer.log
	tools/vm/run --kernel "$KERNEL" --driver "${NEPTUNE_DRIVER:-neptune}" --device "$1" --display \
		--resolution $SMALL_SCREEN --qemu-args "-display $ui -action reboot=reset" "${@:3}" \
		-- "tests/suites/${0##*/}" || return
	[[ $1:$2 != *gl:dbus* ]] || grep -m1 bytes $TOOLS/viewer.log
}

# on DEVICE DISPLAY...
on()
{
	local ui

	for ui in "${@:2}"; do
		check "$1 on $ui" cycles "$1" "$ui"
	done
}

$TOOLS/listener >>$TOOLS/viewer.log &
on gl dbus,gl=on
[ -n "${NEPTUNE_SLOW:-}" ] || exit 0

on gl {sdl,gtk},gl=on egl-headless
on vga-gl {dbus,sdl,gtk},gl=on egl-headless
on 2d none dbus sdl gtk {dbus,sdl,gtk},gl=on egl-headless
on vga none dbus
on mmio none sdl
on ref none
check "gl on sdl,gl=on, with the current QEMU" cycles gl sdl,gl=on --qemu current
check "gl on dbus,gl=on, with the current QEMU" cycles gl dbus,gl=on --qemu current
