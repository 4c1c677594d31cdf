#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 120
# qemu: 7.3
#
# The suite zero-copy, in a sway that takes explicit fences from Xwayland. That sets
# points only for a client that does, which the stock Venus cannot. Also vkcube in
# mutter: unlike DXVK, it does not enable timeline semaphores.

# shellcheck source=tests/desktops/suite.sh
. "$(dirname "$0")/../desktops/suite.sh"
# shellcheck source=tests/clients/guest/zero-copy.sh
. tests/clients/guest/zero-copy.sh

RELEASES=(sway stable)
FRAMES=3
PROTOCOL=$LOGS/protocol

if ! in_guest; then
	tests/clients/wine prepare &&
		boot gl --qemu patched --mesa venus --resolution "$SMALL_SCREEN"
	exit
fi

start_logged_sway()
{
	inside=(chroot "$ROOTS/sway/root" env "WLR_XWAYLAND=$LOGS/Xwayland")
	printf '#!/bin/sh\nWAYLAND_DEBUG=client exec Xwayland "$@" 2>>%s\n' "$PROTOCOL" \
		>"$LOGS/Xwayland"
	chmod +x "$LOGS/Xwayland"
	start_sway_with_x11
}

# Each buffer that Xwayland attaches must have both points by the next commit.
frames_have_points()
{
	awk -v least=$TRACED_FRAMES '
	/wl_surface#[0-9]+\.attach\(wl_buffer/ { attached = 1 }
	/\.set_acquire_point\(/ { acquire = 1 }
	/\.set_release_point\(/ { release = 1 }
	/wl_surface#[0-9]+\.commit\(/ {
		frames += attached
		explicit += attached && acquire && release
		attached = acquire = release = 0
	}
	END {
		print explicit + 0 " of " frames + 0 " frames had an acquire and a release point"
		exit explicit != frames || frames < least
	}' "$PROTOCOL"
}

triangle_is_direct()
{
	VN_EXPLICIT_SYNC=1 start triangle \
		tests/clients/wine dxvk "$BIN/triangle.exe" --frames $FRAMES --hold
	await triangle shows triangle:$((FRAMES - 1)) && : >"$PROTOCOL" &&
		triangle_is_scanned_out $((FRAMES - 1)) && frames_have_points
}

run_dxvk()
{
	trace_buffers && start_logged_sway && start_wine && triangle_is_direct
}

vkcube_has_points()
{
	mutter_start && VN_EXPLICIT_SYNC=1 WAYLAND_DEBUG=client timeout -s KILL "$PATIENCE" \
		vkcube --wsi wayland --c $((TRACED_FRAMES + 5)) 2>"$PROTOCOL" && frames_have_points
}

run_vkcube()
{
	PATTERN='' client_check "$title takes vkcube's explicit fences" vkcube_has_points
}

PATIENCE=120; open_desktop_session || exit
check_desktop mutter stable run_vkcube
client_check "explicit sync: DXVK's buffers are scanned out" run_dxvk
