#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 100
# slow: 7.3
# qemu: 7.3
#
# The driver of the first release, which knows only version 1 of the wire extension,
# still shows the right pictures on today's hosts. It needs the git history.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

RELEASE=693be23
TREE=build/release-$RELEASE
SUBTESTS=(kms_pipe_crc_basic@compare-crc-sanitycheck-xr24 kms_plane@plane-panning-bottom-right
	  kms_cursor_crc@cursor-{alpha-opaque,onscreen-64x64} kms_flip@basic-plain-flip)

if ! in_guest; then
	if [ ! -d $TREE ]; then
		mkdir -p $TREE && git archive $RELEASE | tar -x -C $TREE || exit
	fi
	$TREE/tools/vm/build "$KERNEL" || exit
	if [ "${NEPTUNE_QEMU:-}" = patched ]; then
		run_in_guest --device gl --resolution 640x480
	else
		run_in_guest --device ref --resolution 640x480 --host-args modifiers=linear
	fi
	exit
fi

is_the_release()
{
	[[ $(vmctl driver) == neptune && ! -e /sys/module/neptune/parameters/scanout_linear ]] &&
		kms_query '.driver.caps | .ADDFB2_MODIFIERS == 1 and .CURSOR_WIDTH == 64'
}

rmmod neptune && insmod "$TREE/build/linux-$NEPTUNE_KERNEL/neptune.ko" && udevadm settle &&
	open_session || exit
check "the released driver is bound, and uses the extension" is_the_release
client_check "sway" sway_shows_wallpapers 'ADDFB2 modifiers supported'
tests/guest/igt /usr/libexec/igt-gpu-tools igt-tests/upstream/expected.txt "${SUBTESTS[@]/#/igt@}"
