#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 900
# virgl: 7.3
# needs: qemu mesa
#
# Debian's compositors draw into tiled buffers and scan their clients' out, on our QEMU,
# virgl and Venus. The host's GPU is tests/tiling-gpu.

# shellcheck source=tests/virgl/suite.sh
. "$(dirname "$0")/../virgl/suite.sh"

RELEASES=(stable programs)
FIRST_MODE=$SMALL_SCREEN
HALF_SCREEN=160x120
FRAME=2
SHRINK=$LOGS/shrink
LAYOUT="modifier $TWO_PLANES, planes 2"
PROGRAMS=(chroot "$ROOTS/programs/root")
VKMARK=(vkmark --winsys wayland --fullscreen --present-mode fifo --run-forever -b cube)

if ! in_guest; then
	tests/clients/wine prepare || exit
	status=0
	boot gl "${WHOLE_STACK[@]}" || status=1
	# gamescope's shaders would store to XRGB2101010, which lavapipe cannot do.
	! wanted gamescope || with_switch only-bgr-30 boot gl "${WHOLE_STACK[@]}" || status=1
	exit $status
fi

# last_scanout_has REGEX
last_scanout_has()
{
	grep set_scanout $QEMU_LOG | tail -n1 | grep -o "$1.*"
}

# It has composited a client's plain memory.
draws_into_tiles()
{
	trace_frames on && start card build/desktops/wl-card 1 && await card shows card:1 &&
		last_scanout_has "$LAYOUT"
}

# start_vkmark FORMAT
start_vkmark()
{
	start vkmark "${VKMARK[@]}" --pixel-format "$1"
	await vkmark shows cube:$VKCUBE_BACKGROUND
}

# A compositor may take some frames to make up its mind.
vkmark_is_direct()
{
	start_vkmark B8G8R8A8_UNORM && trace_frames on && goes_on vkmark &&
		scanned_out_directly vkmark goes_on vkmark && shows cube:$VKCUBE_BACKGROUND
}

# start_triangle wined3d|dxvk
start_triangle()
{
	# Wine would turn to Wayland if Xwayland failed.
	start triangle env -u WAYLAND_DISPLAY tests/clients/wine "$1" $BIN/triangle.exe \
		--frames $((FRAME + 1)) --hold --shrink "Z:$SHRINK"
}

triangle_is_direct()
{
	await triangle shows triangle:$FRAME && triangle_goes_on $FRAME &&
		triangle_is_scanned_out $FRAME
}

shows_window()
{
	take_screenshot && $BIN/picture find $HALF_SCREEN triangle:$FRAME <$LOGS/screen.ppm
}

triangle_shrinks()
{
	trace_frames on && touch $SHRINK && await triangle shows_window &&
		last_scanout_has "$LAYOUT" && ! venus_copies triangle
}

triangle_grows()
{
	rm $SHRINK && triangle_is_direct
}

wined3d_is_direct()
{
	start_triangle wined3d && triangle_is_direct
}

play()
{
	local PATTERN=''

	if ! "${desktop}_start_x11"; then
		echo "not ok $title starts"
		return
	fi
	client_check "$title draws into tiles" draws_into_tiles
	client_check "$title scans a Wayland client out" vkmark_is_direct
	# A compositor takes a window back to the size that it had before it was fullscreen.
	touch $SHRINK && start_wine && start_triangle dxvk && await triangle shows_window
	check "$title scans DXVK out" triangle_grows
	check "$title composites DXVK's window" triangle_shrinks
	check "$title scans DXVK out again" triangle_grows
	stop triangle
	[ "$desktop" != sway ] || client_check "$title scans wined3d out" wined3d_is_direct
	stop_wine
}

# The picture is right and the scanouts are the program's, so only Venus can give it away.
copy_is_noticed()
{
	! LAYOUT='' vkmark_is_direct >$LOGS/verdict && cat $LOGS/verdict &&
		grep -q 'Venus copies' $LOGS/verdict
}

copy_is_forced()
{
	MESA_VK_WSI_DEBUG=buffer copy_is_noticed
}

plays_card()
{
	start mpv "${PROGRAMS[@]}" mpv --no-config --vo=gpu-next --gpu-api=vulkan --gpu-sw \
		--fullscreen --keep-open --no-osc --dither=no --msg-level=vo=debug "$(wallpaper card:2)"
	await mpv shows card:2 && logged mpv 'Picked surface configuration'
}

# In sway, which is not allowed to scan them out, and so has to import them.
import_formats()
{
	local PATTERN=''

	WLR_SCENE_DISABLE_DIRECT_SCANOUT=1 sway_start || return
	client_check "sway composites an opaque 10-bit swapchain" \
		start_vkmark A2B10G10R10_UNORM_PACK32
	client_check "sway composites mpv's gpu-next on Vulkan" plays_card
}

venus_habits()
{
	local PATTERN=''

	sway_start || return
	client_check "a copy that Venus makes is noticed" copy_is_forced
	client_check "on NVIDIA, Venus does not copy" with_switch nvidia vkmark_is_direct
	stop sway
	inside=("${STOCK_VIRGL[@]}")
	sway_start || return
	client_check "on NVIDIA, Venus copies for the stock virgl" with_switch nvidia copy_is_noticed
}

vulkan_renderer()
{
	local PATTERN=''

	WLR_RENDERER=vulkan sway_start || return
	check "sway uses its Vulkan renderer" logged sway 'Vulkan device: .*Venus'
	client_check "sway's Vulkan renderer draws into tiles" draws_into_tiles
	client_check "sway's Vulkan renderer scans a client out" vkmark_is_direct
}

# It adds a transparent layer to each frame, which no plane can blend, and so composites.
gamescope_composites()
{
	local found=$LOGS/gamescope.env

	start gamescope "${PROGRAMS[@]}" env "PATH=$PATH:/usr/games" gamescope --backend drm -- \
		sh -c "echo \$DISPLAY >$found; exec sleep infinity"
	await gamescope test -s $found || return
	export DISPLAY
	DISPLAY=$(<$found)
	trace_frames on && start_wine && start_triangle dxvk &&
		await triangle shows triangle:$FRAME && triangle_goes_on $FRAME &&
		last_scanout_has "$LAYOUT" && ! venus_copies triangle
}

# part NAME FUNCTION
part()
{
	local inside=()

	! wanted "$1" || tidily "$2" || echo "not ok $1 starts"
}

PATIENCE=120; open_desktop_session && trace_buffers || exit
if [ -e "$NEPTUNE_SWITCHES.only-bgr-30" ]; then
	client_check "gamescope composites DXVK into tiles" gamescope_composites
	exit
fi
check_desktop sway '' play
check_desktop mutter stable play
check_desktop kwin stable play
part formats import_formats
part venus venus_habits
part vulkan-renderer vulkan_renderer
