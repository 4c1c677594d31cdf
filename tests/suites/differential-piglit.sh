#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 200
# slow: 6.12 7.3
#
# Piglit's tests of dma-bufs, syncs and buffer storage, on virgl under both drivers.

# shellcheck source=tests/differential/piglit-suite.sh
. "$(dirname "$0")/../differential/piglit-suite.sh"

compare_piglit piglit run tests/differential/expected.txt
