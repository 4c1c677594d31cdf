#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 200
# desktops: 6.12 7.3
#
# Desktops on QEMU's plain device, where they draw in software. Xorg declines
# to use glamor there.

# shellcheck source=tests/desktops/suite.sh
. "$(dirname "$0")/../desktops/suite.sh"

run_desktops 2d
