#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 300
# virgl: 7.3
# needs: qemu mesa
#
# Tests that others wrote, on Debian's virgl and then on ours, with the GPU of
# tests/tiling-gpu. Ours must pass each that Debian's passes.

# shellcheck source=tests/virgl/suite.sh
. "$(dirname "$0")/../virgl/suite.sh"

RELEASES=(programs)
PIGLIT_PATH=build/piglit-path

if ! in_guest; then
	tools/vm/in-root tests/differential/piglit unpack >$PIGLIT_PATH && boot gl "${WHOLE_STACK[@]}"
	exit
fi

# These two print "NAME<tab>pass" or another result for each test, after the words given.
piglit()
{
	"$@" env EGL_PLATFORM=x11 tests/differential/piglit dma-bufs "$(<$PIGLIT_PATH)" | awk -F '\t' -v OFS='\t' '
		{ print $1, $2, $5 }
		{ count = split($4, words, "\"") }
		{ for (i = 2; i < count; i += 4) print $1 "@" words[i], words[i + 2] }'
}

glmark2()
{
	"$@" chroot "$ROOTS/programs/root" glmark2-wayland --validate | tee /dev/stderr |
		sed -nE 's/ *Validation: Success/\tpass/p; s/ *Validation: /\t/p'
}

# compare piglit|glmark2
compare()
{
	local name stock ours why

	wanted "$1" || return 0
	"$1" "${STOCK_VIRGL[@]}" >$LOGS/stock
	"$1" env >$LOGS/ours
	grep -q $'\tpass' $LOGS/stock || echo "not ok $1 passes a test on Debian's virgl"
	while IFS=$'\t' read -r name stock why; do
		ours=$(awk -F '\t' -v name="$name" '$1 == name { print $2; exit }' $LOGS/ours)
		if [ "$ours" = pass ]; then
			echo "ok $1: $name"
		elif [ "$stock" = pass ]; then
			grep -F "$name" $LOGS/ours
			echo "not ok $1: $name"
		else
			echo "ok $1: $name # SKIP it passes on neither: ${why:-$stock}"
		fi
	done <$LOGS/stock
}

# Only on X11 do the fence tests find the EGL configuration that they ask for.
open_desktop_session && start_sway_with_x11 || exit
compare piglit
compare glmark2
