# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the suites that run piglit under both drivers share.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# compare_piglit TITLE run|zink EXPECTED [OPTION...]
compare_piglit()
{
	local results=build/differential/$1-${KERNEL:=7.3} pattern=$PATTERN piglit

	piglit=$(tools/vm/in-root tests/differential/piglit unpack) || return
	mkdir -p "${results%/*}"
	truncate -s 0 "$results".{virtio_gpu,neptune}

	PATTERN='' check "$1: the guest survives" \
		tools/vm/run --kernel "$KERNEL" --device gl --driver none --timeout 3000 \
		--resolution 320x240 --kernel-args fbcon=map:1 "${@:4}" -- \
		tests/differential/guest "$results" \
		tests/differential/piglit "$2" "$piglit" "$pattern"
	tests/differential/compare device="$1" kernel="$KERNEL" "$3" "$results".{virtio_gpu,neptune}
}
