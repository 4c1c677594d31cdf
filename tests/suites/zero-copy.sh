#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 80
# kernels: 7.3
# qemu: 6.12 7.3
#
# sway puts the buffers of a fullscreen Direct3D 11 program on QEMU's scanout.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"
# shellcheck source=tests/clients/guest/zero-copy.sh
. tests/clients/guest/zero-copy.sh

FRAMES=3

if ! in_guest; then
	tools/vm/build tests/clients && tests/clients/wine prepare &&
		run_in_guest --device gl --resolution "$SMALL_SCREEN"
	exit
fi

triangle_is_direct()
{
	start triangle tests/clients/wine dxvk $BIN/triangle.exe --frames $FRAMES --hold
	await triangle shows triangle:$((FRAMES - 1)) && triangle_is_scanned_out $((FRAMES - 1))
}

PATIENCE=120; open_session && trace_buffers && start_sway_with_x11 && start_wine || exit
client_check "$NEPTUNE_QEMU QEMU: DXVK's buffers are scanned out" triangle_is_direct
