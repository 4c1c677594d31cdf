#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 30
# kernels: 7.3
# slow: 6.12
#
# The project's IGT tests for a device with neither 3D nor blobs.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

run_own_igt igt-tests/devices/2d.testlist -- --device 2d
