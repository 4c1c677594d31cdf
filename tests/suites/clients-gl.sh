#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 120
# kernels: 7.3
# slow: 6.12
# qemu: 7.3
#
# Mesa's virgl and Venus drivers, and Direct3D 11 on top of each, show the right
# picture on QEMU's GL device. The current QEMU is the default here, because the
# other suites use the stable one; the slow run has that too.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

CURSOR=$BIN/cursor-${KERNEL:-${NEPTUNE_KERNEL:-7.3}}.ppm

# QEMU's window gets an X server of the suite's own, whose cursor can be read.
# QEMU shows the guest's cursor only while the guest has a tablet.
if ! in_guest; then
	if [ -z "${NEPTUNE_IN_ROOT:-}" ]; then
		tools/vm/build tests/clients && tests/clients/wine prepare &&
			exec tools/vm/in-root env KERNEL="${KERNEL:-}" xvfb-run --auto-servernum \
			--server-args "-screen 0 640x480x24 -noreset" "tests/suites/${0##*/}" "$PATTERN"
		exit
	fi
	: >"$CURSOR"
	$BIN/x-cursor "$CURSOR" &
	[ -n "${NEPTUNE_SLOW:-}" ] || export NEPTUNE_QEMU=${NEPTUNE_QEMU:-current}
	run_in_guest --device gl --resolution $SMALL_SCREEN --display \
		--qemu-args "-device virtio-tablet-pci"
	exit
fi

# kmscube_turns [OPTION...]
kmscube_turns()
{
	start kmscube stdbuf -oL kmscube "$@"
	cube_turns kmscube $KMSCUBE_BACKGROUND && logged kmscube 'renderer: "virgl'
}

vkcube_turns()
{
	start vkcube vkcube --wsi wayland
	cube_turns vkcube $VKCUBE_BACKGROUND && logged vkcube 'Selected GPU.*Venus'
}

cursor_shows()
{
	local side=64

	[ "$NEPTUNE_QEMU" != patched ] || side=256
	$BIN/picture check ${side}x$side "$1" <"$CURSOR"
}

screen_is_captured()
{
	start_sway "xwayland disable" "output * bg $(wallpaper card:30) center" &&
		await sway shows card:30 && logged sway 'GL renderer: virgl' &&
		$BIN/grab-screen | $BIN/picture check "$(screen_size)" card:30
}

cursor_is_upright()
{
	modprobe virtio_input && buffer_follows cursor cursor_shows && rmmod virtio_input
}

# triangle_is_right wined3d|dxvk FRAMES PROOF...: its log must match each PROOF.
triangle_is_right()
{
	local proof

	WINEDEBUG=-all,err+all,trace+wgl DXVK_LOG_LEVEL=info start triangle \
		tests/clients/wine "$1" $BIN/triangle.exe --check --frames "$2" --hold
	await triangle logged triangle "checked: $2 frames" &&
		await triangle shows "triangle:$(($2 - 1))" || return
	for proof in "${@:3}"; do
		logged triangle "$proof" || return
	done
}

PATIENCE=120; open_session || exit
client_check "gl: kmscube" kmscube_turns
client_check "gl: kmscube, atomic with fences" kmscube_turns --atomic
# The in-tree driver fails these, on any QEMU.
if [ "$(vmctl driver)" = neptune ]; then
	[ "$NEPTUNE_QEMU" = patched ] ||
		client_check "gl: LINEAR is the one modifier" advertises_only_linear
	client_check "gl: the screen can be captured" screen_is_captured
	client_check "gl: a udmabuf is scanned out" buffer_follows udmabuf shows
	client_check "gl: a GBM cursor is upright" cursor_is_upright
fi
client_check "gl: weston" weston_shows_wallpaper gl 'GL renderer: virgl'

VKCUBE="gl: vkcube on Venus, in sway"
WINED3D="gl: Direct3D 11 through wined3d on virgl, in sway"
DXVK="gl: Direct3D 11 through DXVK on Venus, in sway"

if wanted "$VKCUBE" || wanted "$WINED3D" || wanted "$DXVK"; then
	start_sway_with_x11 && logged sway 'GL renderer: virgl' || exit
	client_check "$VKCUBE" vkcube_turns
fi
if wanted "$WINED3D" || wanted "$DXVK"; then
	start_wine || exit
	# They end on different frames, so neither can pass on the other's picture.
	client_check "$WINED3D" triangle_is_right wined3d 4 'GL renderer +: virgl' wglSwapBuffers
	client_check "$DXVK" triangle_is_right dxvk 6 'DXVK: v?[0-9]' 'adapter: Virtio-GPU Venus'
fi
