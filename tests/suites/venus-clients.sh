#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 150
# venus: 7.3
#
# Programs on the patched Venus show the right picture, and submit with the Neptune
# ioctls alone. sway composites them through virgl, or scans them out.

# shellcheck source=tests/venus/suite.sh
. "$(dirname "$0")/../venus/suite.sh"
# shellcheck source=tests/clients/guest/zero-copy.sh
. tests/clients/guest/zero-copy.sh

FRAMES=6
# Both clear to 0.2, which vkmark shows in an sRGB format.
SRGB_GREY=7c7c7c

if ! in_guest; then
	tests/clients/wine prepare && run_with_venus --driver neptune
	exit
fi

# draws NAME TEST... -- CMD...
draws()
{
	local name=$1 test=()

	while shift && [ "$1" != -- ]; do
		test+=("$1")
	done
	start "$name" $TOOLS/count-calls $COUNTS "${@:2}"
	await "$name" "${test[@]}" && stop "$name" && used neptune
}

triangle_is_direct()
{
	logged triangle "checked: $FRAMES frames" && triangle_is_scanned_out $((FRAMES - 1))
}

PATIENCE=120; open_session && trace_buffers || exit
WLR_SCENE_DISABLE_DIRECT_SCANOUT=1 start_sway "xwayland disable" "swaybg_command -" || exit
client_check "vkcube" draws vkcube shows cube:$VKCUBE_BACKGROUND -- vkcube --wsi wayland
client_check "vkmark" draws vkmark shows cube:$SRGB_GREY -- \
	vkmark --winsys wayland --size "$SMALL_SCREEN" --run-forever -b cube
stop sway

start_sway_with_x11 && start_wine || exit
client_check "DXVK, scanned out" draws triangle triangle_is_direct -- \
	tests/clients/wine dxvk "$BIN/triangle.exe" --check --frames $FRAMES --hold
