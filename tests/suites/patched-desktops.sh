#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 200
# qemu: 7.3
#
# Compositors get the patched QEMU's pairs: each does what takes one of them.

# shellcheck source=tests/desktops/suite.sh
. "$(dirname "$0")/../desktops/suite.sh"
# shellcheck source=tests/clients/guest/zero-copy.sh
. tests/clients/guest/zero-copy.sh

# As QEMU's trace prints the fourccs that end in "30" and "4H".
DEEP_FORMAT='fourcc 0x(3033|4834)'
XRGB8888='fourcc 0x34325258'

if ! in_guest; then
	boot gl --qemu patched
	exit
fi

# is_direct PROGRAM ARGUMENT...
is_direct()
{
	start "$1" "$@"
	trace_frames on && await "$1" grep -Em1 "neptune_set_scanout.*$LAYOUT" "$QEMU_LOG" &&
		goes_on "$1" && scanned_out_directly "$1" goes_on "$1"
}

vkcube_is_direct()
{
	is_direct vkcube --wsi wayland && await vkcube shows cube:$VKCUBE_BACKGROUND
}

# vkmark_is_direct FORMAT
vkmark_is_direct()
{
	is_direct vkmark --winsys wayland --fullscreen --present-mode fifo --run-forever -b clear \
		--pixel-format "$1"
}

draws_in_10_bits()
{
	await "$desktop" grep -E 'format=[AX][BR]30' /sys/kernel/debug/dri/0/state
}

# virglrenderer ends the context of a compositor that imports an opaque deep format.
# sway goes on scanning out, but the others wait for a query for ever.
use_pairs()
{
	local LAYOUT=$DEEP_FORMAT PATTERN=''

	if ! "${desktop}_start"; then
		echo "not ok $title starts"
		return
	fi
	case $desktop in
	sway)
		client_check "$title scans out vkmark's 10-bit buffers" \
			vkmark_is_direct A2B10G10R10_UNORM_PACK32
		client_check "$title scans out vkcube's deep buffers" vkcube_is_direct ;;
	kwin)
		LAYOUT=$XRGB8888
		client_check "$title scans out vkmark's buffers" vkmark_is_direct B8G8R8A8_UNORM ;;
	mutter)
		client_check "$title draws in 10 bits" draws_in_10_bits ;;
	esac
}

PATIENCE=90; open_desktop_session && trace_buffers || exit
check_desktop sway '' use_pairs
check_desktop mutter stable use_pairs
check_desktop kwin stable use_pairs
check_desktop kwin testing use_pairs
