# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# For the scripts that compile programs for arm64 guests.

# shellcheck source=tools/vm/lib.sh
. tools/vm/lib.sh

OUT=$TOP/build/arm64

# use_sysroot DIRECTORY: sets $CC, and turns pkg-config to it.
use_sysroot()
{
	CC="$(tools/vm/unpack cross-compiler)/aarch64-linux-gnu-gcc-14 --sysroot=$1"
	CC+=" -B$1/usr/lib/gcc/aarch64-linux-gnu/14"
	export PKG_CONFIG_SYSROOT_DIR=$1 PKG_CONFIG_LIBDIR=$1/usr/lib/aarch64-linux-gnu/pkgconfig
}
