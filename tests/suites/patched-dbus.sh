#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 40
# qemu: 7.3
#
# Tiled and compressed layouts reach a viewer on the patched QEMU's D-Bus display.
# The GPU is tests/tiling-gpu. This viewer reads no pixels.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/../qemu/suite.sh"

SEEN=$TOOLS/listener.log
TWO_PLANES=0x100000000000006
TILED=0x100000000000001

if ! in_guest; then
	run_with_viewer $SEEN
	exit
fi

viewer_shows()
{
	[ "$(tail -n1 $SEEN)" = "$(<"$LOGS/image")" ]
}

# arrives REGEX MODIFIER...: the viewer gets what the driver allocates, which matches.
arrives()
{
	start image $TOOLS/show-layout "${@:2}"
	await image logged image "$1" && await image viewer_shows
}

viewer_gets_no_raw_texture()
{
	local count

	# Only the guest's 2D resources have their first row at the bottom.
	traced dbus_scanout_texture y0top:1 picture &&
		count=$(traces dbus_scanout_texture y0top:1 gamma-on-textures) && ((count == 0))
}

hotspot_is_clamped()
{
	$TOOLS/wire "$device" hotspot && eventually grep -x 'cursor 64x64, hotspot 63,0' $SEEN
}

PATIENCE=30; open_session || exit
client_check "dbus: a tiled image arrives" arrives " $TILED [^,]*,[^,]*$" $TILED
client_check "dbus: an image of two planes arrives" arrives " $TWO_PLANES .*,.*," $TWO_PLANES
client_check "dbus: the GPU's ranking decides" arrives " $TWO_PLANES " 0 $TILED $TWO_PLANES
take_device || exit
mapfile -t cases < <($TOOLS/wire --list)
check_wire dbus "${cases[@]}" held-flush held-flush-rewritten held-present reset-while-held \
	served-while-held stalled-while-held create-image
check "dbus: the viewer gets no picture without its gamma" viewer_gets_no_raw_texture
check "dbus: a hotspot is kept inside the cursor" hotspot_is_clamped
touch "$NEPTUNE_SWITCHES.external"
check "dbus: a blob that GL refuses unannounced is copied" \
	traced virtio_gpu_neptune_copy 'external texture' picture
