#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 30
# qemu: 7.3
#
# The patched QEMU shows linear blobs on a GPU that imports them only as external
# textures, as NVIDIA's do. That GPU is tests/tiling-gpu.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/../qemu/suite.sh"

if ! in_guest; then
	export NEPTUNE_DRIVER=none
	[ -z "${NEPTUNE_IN_ROOT:-}" ] || touch "$NEPTUNE_SWITCHES.external"
	run_with_viewer $TOOLS/external.log
	exit
fi

take_device || exit
mapfile -t cases < <($TOOLS/wire --list)
check_wire external "${cases[@]}"
check "external: the GPU makes the copy" traced virtio_gpu_neptune_copy 'external texture' picture
