#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 60
# ci: 7.3
# qemu: 7.3
# needs: qemu
#
# The patched QEMU keeps to the wire extension, whatever a guest sends. Its fences are
# checked on Debian testing's virglrenderer too, which reports them from a thread.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/../qemu/suite.sh"

if ! in_guest; then
	build_tools || exit
	export NEPTUNE_DRIVER=none NEPTUNE_QEMU_PRELOAD=$STRICT_GL NEPTUNE_VIRGL=stable
	status=0
	run_patched --device-args x-neptune-wait-ms=500 || status=1
	NEPTUNE_VIRGL=testing run_patched --kernel-args fencethread \
		--device-args x-neptune-wait-ms=600000 || status=1
	[ -n "${NEPTUNE_CI:-}" ] ||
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
elif grep -qw fencethread /proc/cmdline; then
	check_wire "new virglrenderer" picture ring-fence refusals impossible-fence \
		refusal-in-turn end-busy-gl-context \
		wait-{flip,job-then-flip,failed-fence,overtaken-job,reset}
	check "new virglrenderer: queries" traced virtio_gpu_renderer_calls '' queries
else
	mapfile -t cases < <($TOOLS/wire --list)
	check_wire sdl "${cases[@]}" timed-fences end-busy-venus-context wait-{given-up,context-ends}
	check "migration is blocked" migration_is_blocked
fi
