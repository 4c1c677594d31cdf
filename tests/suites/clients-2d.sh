#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 40
# kernels: 6.12 7.3
#
# Unmodified programs show the right picture on plain virtio-gpu-pci.

# shellcheck source=tools/clients/guest/suite.sh
. "$(dirname "$0")/../../tools/clients/guest/suite.sh"

if ! in_guest; then
	run_in_guest --device 2d --resolution $SMALL_SCREEN
	exit
fi

modetest_shows_tiles()
{
	local connector

	connector=$(cat /sys/class/drm/card*-Virtual-1/connector_id)
	start modetest modetest -M virtio_gpu -s "$connector:$SMALL_SCREEN" -F tiles
	await modetest shows tiles
}

# A checker that passed these would pass anything.
checker_rejects_wrong_pictures()
{
	local size=64x48 scene change

	for scene in card:0 triangle:4; do
		$BIN/picture draw $size $scene >$LOGS/right.ppm &&
			$BIN/picture check $size $scene <$LOGS/right.ppm || return
		for change in "pamflip -tb" "pamfunc -adder=3"; do
			$change <$LOGS/right.ppm | $BIN/picture check $size $scene
			[ $? = 1 ] || return
		done
	done
	! $BIN/picture check $size triangle:5 <$LOGS/right.ppm &&
		! ppmmake black 64 48 | $BIN/picture check $size cube:000000
}

PATIENCE=40; open_session || exit
client_check "the picture checker rejects wrong pictures" checker_rejects_wrong_pictures
client_check "2d: no modifiers are advertised" advertises_no_modifiers
client_check "2d: modetest" modetest_shows_tiles
client_check "2d: sway with pixman" sway_shows_wallpapers 'ADDFB2 modifiers unsupported'
client_check "2d: weston with pixman" weston_shows_wallpaper pixman 'Using Pixman renderer'
client_check "2d: a udmabuf is scanned out" buffer_follows udmabuf shows
