#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 140
# ci: 7.3
# slow: 6.12
#
# Real S3 and hibernation, on QEMU's 2D device and on the reference host, and a
# paused VM on QEMU's GL device.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

TEST=build/igt-tests/neptune_suspend

if [ -n "${NEPTUNE_DEVICE:-}" ]; then
	for subtest in "${@:2}"; do
		check "$NEPTUNE_DEVICE: $subtest" $TEST --run-subtest "$subtest"
	done
	exit
fi

# boot DEVICE 'SUBTEST...' OPTION...
boot()
{
	local subtest subtests=()

	for subtest in $2; do
		! wanted "$1: $subtest" || subtests+=("$subtest")
	done
	[ ${#subtests[@]} = 0 ] ||
		tools/vm/run --kernel "$KERNEL" --device "$1" "${@:3}" -- "$0" '' "${subtests[@]}"
}

[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || exit
status=0
boot 2d 'mem disk' --sleep --memory 512M || status=1
boot ref 'mem disk' --sleep --memory 512M || status=1
boot gl pause || status=1
exit $status
