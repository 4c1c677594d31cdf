#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 150
# ci: 7.3
# virgl: 7.3
# needs: qemu mesa
#
# What our virgl lists, allocates and imports: on the GPU of tests/tiling-gpu, on one that
# is broken from the start, and on a stock QEMU under both drivers.

# shellcheck source=tests/virgl/suite.sh
. "$(dirname "$0")/../virgl/suite.sh"

LAYOUTS=build/virgl/layouts
REPORT=(/run/virgl/bin/neptune-layouts --quick)
ALL="$TWO_PLANES/2 $TILED/1 0/1"

if ! in_guest; then
	tools/vm/build tests/virgl || exit
	screen=(--device gl --resolution "$SMALL_SCREEN")
	status=0
	run_in_guest "${screen[@]}" "${WHOLE_STACK[@]}" || status=1
	[ -z "${NEPTUNE_CI:-}" ] || exit $status

	with_switch drop-plane run_in_guest "${screen[@]}" "${WHOLE_STACK[@]}" || status=1
	NEPTUNE_DRIVER=none run_in_guest "${screen[@]}" --qemu stable --mesa patched || status=1
	exit $status
fi

# lists LINE...: these are the formats that have modifiers, and no other RGB format is there.
lists()
{
	$LAYOUTS list >$LOGS/list && diff <(printf '%s\n' "$@" | sort) <(grep / $LOGS/list | sort) &&
		! grep -E '^(AR30|[AX]B48|[AX]R1[25])' $LOGS/list
}

# lists_for_32_bits MODIFIERS
lists_for_32_bits()
{
	lists {XR24,AR24,XB24,AB24,XR30,XB30,AB30}" $1" {XB4H,AB4H,RG16}" 0/1"
}

all_layouts_are_right()
{
	"${REPORT[@]}" | tee $LOGS/report &&
		grep -q '^14 tiled or compressed layouts were shown, and 0 ' $LOGS/report &&
		! grep 'no checksum' $LOGS/report
}

# goes_wrong PART MODIFIER...: if the host drops that, those layouts fail and no others.
goes_wrong()
{
	! with_switch "drop-$1" "${REPORT[@]}" >$LOGS/report &&
		diff <(printf '7 %#018x\n' "${@:2}") \
		     <(awk '/shows another picture/ { print $2 }' $LOGS/report | sort | uniq -c | cut -c7-)
}

# Through the dynamic linker's path, as the package does it, and with nothing in the environment.
is_installable()
{
	mkdir -p /opt && cp -r /run/virgl /opt/neptune &&
		echo /opt/neptune/lib >/etc/ld.so.conf.d/00-neptune.conf && ldconfig &&
		"${STOCK_VIRGL[@]}" $LAYOUTS best &&
		rm /etc/ld.so.conf.d/00-neptune.conf && ldconfig && ! "${STOCK_VIRGL[@]}" $LAYOUTS best
}

leaves_the_broken_layout_out()
{
	grep -m1 "cannot draw XR24 with modifier $TWO_PLANES" $QEMU_LOG &&
		lists_for_32_bits "$TILED/1 0/1"
}

is_like_the_stock_one()
{
	$LAYOUTS list >$LOGS/list && grep -x AB48 $LOGS/list &&
		"${STOCK_VIRGL[@]}" $LAYOUTS list | diff - $LOGS/list
}

mkdir -p $LOGS
if [ "$NEPTUNE_QEMU" = stable ]; then
	vmctl bind virtio_gpu || exit
	check "in-tree driver: the list is the stock one" is_like_the_stock_one
	vmctl bind neptune || exit
	check "stock QEMU: only LINEAR is listed" lists_for_32_bits 0/1
	check "stock QEMU: a bad import fails, and GL goes on" $LAYOUTS bad-blob
elif [ -e "$NEPTUNE_SWITCHES.drop-plane" ]; then
	check "broken GPU: QEMU does not list what it cannot draw" leaves_the_broken_layout_out
else
	check "the host's layouts are listed" lists_for_32_bits "$ALL"
	check "the best layout is allocated" $LAYOUTS best
	check "a tiled buffer starts black, and maps as rows" $LAYOUTS map
	check "bad imports fail, and GL goes on" $LAYOUTS bad-imports
	check "every layout shows the card" all_layouts_are_right
	check "a lost modifier shows" goes_wrong modifier $TILED $TWO_PLANES
	check "a lost pitch shows" goes_wrong pitch $TILED $TWO_PLANES
	check "a lost plane shows" goes_wrong plane $TWO_PLANES
	check "it can be installed and removed" is_installable
fi
