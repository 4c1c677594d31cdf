#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 5
# qemu: -
#
# The code for QEMU passes QEMU's own checkpatch.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

program=$(integrations/qemu/build --path) || exit
for file in integrations/qemu/hw/display/*; do
	check "checkpatch ${file##*/}" tools/vm/in-root \
		"${program%/*}/source/scripts/checkpatch.pl" --no-tree --terse --file "$file"
done
