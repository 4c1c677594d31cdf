#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 120
# ci: arm64
#
# The module builds for arm64 without a warning, and an emulated guest runs the IGT
# tests that depend most on the processor. "make check-arm64" runs them all.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

SHORT='@neptune_(query|bo@|prime@share|window|execbuffer@fence-out|kms@formats)'

exec tools/vm/in-root env KERNEL="${KERNEL:-arm64}" KCFLAGS=-Werror tests/arm64/run "${PATTERN:-$SHORT}"
