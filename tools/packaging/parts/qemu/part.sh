# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034

# The host is the machine that builds. Either build runs both kinds of guest.
ARCHITECTURES=("$(dpkg --print-architecture)")
UPSTREAM=qemu
FILES=(integrations/qemu/{add-files,hw} include/linux/virtio_neptune.h)
PATCHES=(integrations/qemu/patches/*.patch tools/packaging/parts/qemu/no-firmware.patch)
