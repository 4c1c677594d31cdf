#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 60
# kernels: debug
# slow: 6.12
#
# The project's IGT tests for the reference host with a plain device beside it.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

run_own_igt igt-tests/devices/two.testlist -- --qemu-args '-device virtio-gpu-pci'
