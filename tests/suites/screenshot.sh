#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 20
# kernels: 7.3
#
# The rig reads a screen right even if its rows are no multiple of four bytes.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

SIZE=1366x200

if ! in_guest; then
	run_in_guest --device 2d --resolution $SIZE
	exit
fi

# pixel_is_right X Y
pixel_is_right()
{
	local expected seen

	expected=$($BIN/picture draw $SIZE card:0 | pamcut "$1" "$2" 1 1 | tail -c 3 | od -An -tx1)
	seen=$(vmctl pixel "$1" "$2")
	echo "expected ${expected// /}, saw $seen"
	[ "$seen" = "${expected// /}" ]
}

png_is_right()
{
	vmctl screenshot $LOGS/screen.png &&
		pngtopnm $LOGS/screen.png | $BIN/picture check $SIZE card:0
}

PATIENCE=30; open_session || exit
start buffer $BIN/show-buffer udmabuf
await buffer logged buffer shown || exit
check "$SIZE: a PPM screenshot" await buffer shows card:0
check "$SIZE: a PNG screenshot" png_is_right
check "$SIZE: the last pixel" pixel_is_right 1365 199
