#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 120
# qemu: 7.3
#
# The in-tree driver's clients work on the patched QEMU as on any other.

NEPTUNE_QEMU=patched NEPTUNE_DRIVER=virtio_gpu exec "$(dirname "$0")/clients-gl.sh" "$@"
