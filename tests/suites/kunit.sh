#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 40
# kernels: debug
# slow: debug-6.12
#
# The module's KUnit tests.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

[ -n "${NEPTUNE_DEVICE:-}" ] ||
	exec tools/vm/run --kernel "${KERNEL:-debug}" --kernel-args kmemleak=off --device 2d \
		-- "$0" "$@"

modprobe neptune_kunit || exit
# A suite's cases are indented once; their parameters, indented twice, are not counted.
for results in /sys/kernel/debug/kunit/*/results; do
	suite=$(basename "${results%/*}")
	sed -E "s/^    ((not )?ok) [0-9]+ /\1 $suite./;t;s/^/# /" "$results"
done | grep -E -- "^#|$PATTERN"
