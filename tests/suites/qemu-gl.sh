#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 60
# kernels: 7.3
# slow: 6.12
#
# Eviction, resets and refusals on QEMU's GL device, where the in-tree driver has
# nothing to compare with.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

CASES="tests/differential/cases neptune"

if ! in_guest; then
	tools/vm/build tests/differential || exit
	options=(--device gl --resolution "$SMALL_SCREEN" --window 16M)
	status=0
	run_in_guest "${options[@]}" || status=1
	# Without Venus, the driver has only virgl to learn from whether it may evict.
	! wanted "without Venus: eviction_virgl_blob" ||
		run_in_guest "${options[@]}" --device-args venus=false --kernel-args novenus || status=1
	exit $status
fi

passes()
{
	$CASES --run "^$1$" | tee /dev/stderr | grep -qP "^$1\tpass\tneptune\t"
}

# A case that the device cannot run prints nothing.
evicts_without_venus()
{
	[ -z "$($CASES --run eviction_venus_blob)" ] && passes eviction_virgl_blob
}

# sway_shows CARD
sway_shows()
{
	start_sway "xwayland disable" "output * bg $(wallpaper "card:$1") center" &&
		await sway shows "card:$1" && logged sway 'GL renderer: virgl'
}

desktop_is_told_of_reset()
{
	start events udevadm monitor --kernel --property --subsystem-match=drm
	sway_shows 30 && await events logged events KERNEL >/dev/null || return
	! grep -E '^(WEDGED|HOTPLUG)=' $LOGS/events || return
	echo 1 >/sys/kernel/debug/dri/0/reset &&
		await events logged events '^WEDGED=' && await events logged events '^HOTPLUG=1' &&
		stop sway && sway_shows 31
}

if grep -qw novenus /proc/cmdline; then
	check "without Venus: eviction_virgl_blob" evicts_without_venus
	exit
fi

for name in $($CASES --list); do
	check "$name" passes "$name"
done
PATIENCE=60; open_session || exit
client_check "after a reset, uevents arrive and a new sway shows its picture" \
	desktop_is_told_of_reset
