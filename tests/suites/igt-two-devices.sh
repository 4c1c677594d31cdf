#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 60
# kernels: debug
# slow: 6.12
#
# The project's IGT tests for the reference host with a plain device beside it.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

list=igt-tests/devices/two.testlist

[ -n "$(igt_tests $list)" ] || exit 0
[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || exit
run_igt build/igt-tests igt-tests/expected.txt $list -- --qemu-args '-device virtio-gpu-pci'
