#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 40
# kernels: 7.3
# slow: 6.12
#
# Unmodified programs show the right picture on plain virtio-gpu-pci.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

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

# fills_screen QUARTER REST ARG...: the colours that fill-screen then gives.
fills_screen()
{
	start filler $BIN/fill-screen "${@:3}"
	await filler pixel_is 160 119 "$2" && pixel_is 159 119 "$1" && pixel_is 319 239 "$2"
}

PATIENCE=40; open_session || exit
client_check "the picture checker rejects wrong pictures" checker_rejects_wrong_pictures
client_check "2d: LINEAR is the one modifier" advertises_only_linear
client_check "2d: modetest" modetest_shows_tiles
client_check "2d: sway with pixman" sway_shows_wallpapers 'ADDFB2 modifiers supported'
client_check "2d: weston with pixman" weston_shows_wallpaper pixman 'Using Pixman renderer'
client_check "2d: a udmabuf is scanned out" buffer_follows udmabuf shows
client_check "2d: RGB565" fills_screen 000000 ff8208 RG16 2 fc01
client_check "2d: XRGB1555" fills_screen 000000 0884ff XR15 2 861f
client_check "2d: RGB888" fills_screen 000000 123456 RG24 3 123456
client_check "2d: BGR888" fills_screen 000000 563412 BG24 3 123456
WLR_RENDERER=pixman client_check "2d: wlsunset's night light" wlsunset_warms_the_picture
# Last, since a gamma table outlives the program that has set it.
client_check "2d: the legacy gamma ioctl" fills_screen ffffff edcba9 XR24 4 123456 invert
