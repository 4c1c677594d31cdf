#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 130
# alone: yes
# slow: 7.3
# qemu: 7.3
#
# For a minute, each refresh of a display at 59.94 Hz gets one frame. That display is
# the reference host's, or a viewer of the patched QEMU that draws by such a clock.
# One pause of the machine doubles a frame, so this needs an idle one. So do upstream
# IGT's tests of variable refresh, which run on the reference host.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/../qemu/suite.sh"

MILLIHERTZ=59940
FLIPS=3600
REFRESHES=$TOOLS/refreshes.log

if [ "${NEPTUNE_QEMU:-}" != patched ]; then
	run_igt /usr/libexec/igt-gpu-tools igt-tests/upstream/{expected.txt,slow-vrr.testlist} -- \
		--resolution $SMALL_SCREEN --host-args modifiers=linear
	run_own_igt igt-tests/devices/idle.testlist
	exit
elif ! in_guest; then
	run_with_viewer $REFRESHES $MILLIHERTZ
	exit
fi

flips_follow_the_viewer()
{
	local ns vblanks period=$((10 ** 12 / MILLIHERTZ))

	mkfifo $LOGS/result
	$TOOLS/flip $FLIPS >$LOGS/result &
	running[flip]=$!
	read -r ns vblanks <$LOGS/result || return
	echo "$FLIPS flips took $vblanks vblanks of $((ns / vblanks)) ns; a refresh has $period"
	tail -n $FLIPS $REFRESHES | awk '
		NR > 1 { dropped += $1 == last; doubled += $1 > last + 1 }
		{ last = $1 }
		END { print dropped " dropped, " doubled " doubled"; exit dropped || doubled }' &&
		((vblanks == FLIPS && (ns / vblanks - period) ** 2 < 1000 ** 2))
}

open_session || exit
client_check "dbus: a minute at 59.94 Hz" flips_follow_the_viewer
