#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 70
# ci: -
#
# The module builds for Linux 7.2, and refuses a kernel that is too old.
# "make check-intree" goes further.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/vm/lib.sh
. tools/vm/lib.sh
inside_root || exec tools/vm/in-root tests/suites/portability.sh "$@"

MODULE=drivers/gpu/drm/neptune
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# make_for SERIES FLAVOUR [ARGUMENT...]: build as a user does, in a clean copy.
make_for()
{
	local kdir

	kdir=$(tools/vm/unpack headers "$1" "$2") || return
	copy=$scratch/$1-$2 log=$scratch/log
	mkdir "$copy"
	cp -r Makefile dkms.conf drivers include uapi "$copy"
	make -s -C "$copy" -j"$(nproc)" KDIR="$kdir" "${@:3}" 2>&1 | tee "$log"
	return "${PIPESTATUS[0]}"
}

# builds SERIES FLAVOUR. Debug information would only cost time.
builds()
{
	make_for "$1" "$2" KCFLAGS=-g0 CONFIG_DEBUG_INFO_BTF_MODULES= &&
		! grep -qi warning "$log" &&
		modinfo -F vermagic "$copy/$MODULE/neptune.ko" | grep "^$1\..*-$2 "
}

# That kernel's own compiler is not in the root.
refuses_old_kernel()
{
	! make_for 6.1 amd64 CC=gcc &&
		[ "$(grep -c 'error:' "$log")" = 1 ] && grep -q '6\.12' "$log"
}

check "builds for Linux 7.2" builds 7.2 amd64
check "Linux 6.1 gets one error, which names 6.12" refuses_old_kernel
