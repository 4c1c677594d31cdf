#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 30
# kernels: 7.3
# slow: 6.12
#
# The project's IGT tests for a device with neither 3D nor blobs.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

list=igt-tests/devices/2d.testlist

[ -n "$(igt_tests $list)" ] || exit 0
[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || exit
run_igt build/igt-tests igt-tests/expected.txt $list -- --device 2d
