#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 40
# qemu: 7.3
#
# The patched QEMU keeps to the wire extension, whatever a guest sends.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/../qemu/suite.sh"

if ! in_guest; then
	build_tools || exit
	export NEPTUNE_DRIVER=none
	status=0
	run_patched || status=1
	run_patched --device-args neptune-scanout=false --kernel-args noextension || status=1
	exit $status
fi

migration_is_blocked()
{
	vmctl monitor info migrate | grep 'virgl is not yet migratable'
}

take_device || exit
if grep -qw noextension /proc/cmdline; then
	check_wire "switched off" absent
else
	mapfile -t cases < <($TOOLS/wire --list)
	check_wire sdl "${cases[@]}"
	check "migration is blocked" migration_is_blocked
fi
