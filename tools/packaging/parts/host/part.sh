# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034

ARCHITECTURES=("$(dpkg --print-architecture)")
FILES=(tools/neptune-{check-host,libvirt} Documentation/{libvirt,qemu}.rst)
