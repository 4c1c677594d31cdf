# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# What the suites for our virgl share.

# shellcheck source=tests/desktops/suite.sh
. "$(dirname "${BASH_SOURCE[0]}")/../desktops/suite.sh"
# shellcheck source=tests/clients/guest/zero-copy.sh
. tests/clients/guest/zero-copy.sh

# Those of tests/tiling-gpu, as QEMU's trace prints them.
TILED=0x100000000000001
TWO_PLANES=0x100000000000006
WHOLE_STACK=(--qemu patched --mesa patched --gpu tiling)
# What runs a command with Debian's virgl.
STOCK_VIRGL=(env -u LD_LIBRARY_PATH -u GBM_BACKENDS_PATH)

# See tests/qemu/switches.h. Suites run side by side, so each has its own.
export NEPTUNE_SWITCHES=build/switch-${0##*/}
in_guest || rm -f "$NEPTUNE_SWITCHES".*

# with_switch NAME CMD...
with_switch()
{
	local status=0

	touch "$NEPTUNE_SWITCHES.$1"
	"${@:2}" || status=$?
	rm "$NEPTUNE_SWITCHES.$1"
	return $status
}
