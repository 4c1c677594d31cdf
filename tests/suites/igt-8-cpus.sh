#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 300
# slow: 6.12
#
# The project's IGT tests of submission and of faults, with eight CPUs to race on.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

GUEST_HAS=8-cpus
run_own_igt igt-tests/{core,fault}.testlist -- --cpus 8 --timeout 3000
