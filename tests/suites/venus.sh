#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 150
# venus: 6.12 7.3
#
# Venus on the Neptune ioctls shares work between processes, reports a lost device,
# and falls back to the virtgpu ioctls.

# shellcheck source=tests/venus/suite.sh
. "$(dirname "$0")/../venus/suite.sh"

TIMEOUT=/sys/module/neptune/parameters/job_timeout_ms

if ! in_guest; then
	run_with_venus --driver neptune && run_with_venus --driver virtio_gpu
	exit
fi

# refuses RENDERER MESSAGE
refuses()
{
	! VN_RENDERER=$1 $TOOLS/sharing fence 2>"$LOGS/refusal" && logged refusal "$2"
}

open_session || exit
if [ "$(vmctl driver)" = virtio_gpu ]; then
	check "in-tree driver: the library falls back" uses virtgpu $TOOLS/sharing fence
	check "in-tree driver: VN_RENDERER=neptune is refused" \
		refuses neptune 'no device has its ioctls'
	exit
fi

for name in fence semaphore timeline; do
	check "neptune: two processes share a $name" uses neptune $TOOLS/sharing $name
	check "virtgpu: two processes share a $name" \
		uses virtgpu env VN_RENDERER=virtgpu $TOOLS/sharing $name
done
check "an exported image has its layout" uses neptune $TOOLS/sharing layout
check "an unknown VN_RENDERER is refused" refuses other 'takes neptune or virtgpu'

for name in $($TOOLS/loss --list); do
	check "a reset ends a wait: $name" uses neptune $TOOLS/loss reset "$name"
done
echo 1000 >$TIMEOUT || exit
for name in $($TOOLS/loss --list); do
	check "a timeout ends a wait: $name" uses neptune $TOOLS/loss timeout "$name"
	echo 1 >/sys/kernel/debug/dri/0/reset
done
