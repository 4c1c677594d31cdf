#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 150
# ci: 7.3
# venus: 6.12 7.3
# needs: venus
#
# Venus on the Neptune ioctls shares work between processes, sleeps in its waits, reports
# a lost device, and falls back to the virtgpu ioctls. CI runs a few of these tests.

# shellcheck source=tests/venus/suite.sh
. "$(dirname "$0")/../venus/suite.sh"

TIMEOUT=/sys/module/neptune/parameters/job_timeout_ms
SHORT='neptune: .* a (fence|semaphore)|layout|VN_DEBUG|reset .*: (fence|calls)|timeout .*: other'
SHORT+='|sleeps: (fence|timeline)|its sync file|refused .*: submits|aligned'

if ! in_guest; then
	if [ -n "${NEPTUNE_CI:-}" ]; then
		PATTERN=$SHORT run_with_venus --driver neptune
	else
		run_with_venus --driver neptune && run_with_venus --driver virtio_gpu
	fi
	exit
fi

# refuses RENDERER MESSAGE
refuses()
{
	! VN_RENDERER=$1 $TOOLS/sharing fence 2>"$LOGS/refusal" && logged refusal "$2"
}

naps()
{
	! VN_RENDERER=virtgpu $TOOLS/waits timeline 2>"$LOGS/naps" && logged naps SLEEP_US
}

names_its_back_end()
{
	VN_DEBUG=init $TOOLS/sharing layout 2>"$LOGS/init" && logged init 'using the Neptune ioctls'
}

# As in an arm64 guest with 64 KiB pages. The program has a buffer of four bytes.
shares_with_large_pages()
{
	rmmod neptune && vmctl bind neptune blob_alignment=65536 && uses neptune $TOOLS/sharing fence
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
check "VN_DEBUG=init names the back end" names_its_back_end
for name in fence timeline idle calls submits; do
	check "a refused command ends a wait: $name" uses neptune $TOOLS/loss refusal $name
done
check "an unknown VN_RENDERER is refused" refuses other 'takes neptune or virtgpu'

for name in fence timeline sync-file; do
	check "a waiter sleeps: $name" uses neptune $TOOLS/waits $name
done
check "a waiter on the virtgpu ioctls naps" naps
check "a waiter naps again after a short wait" uses neptune $TOOLS/waits shorter
check "a waiter's first naps after its sleep are short" uses neptune $TOOLS/waits longer
check "a waiter soon stops oversleeping" uses neptune $TOOLS/waits shrinking
check "a waiter does not sleep past its deadline" uses neptune $TOOLS/waits deadline
check "a submit does not wait for its sync file" uses neptune $TOOLS/waits import

for name in $($TOOLS/loss --list); do
	check "a reset ends a wait: $name" uses neptune $TOOLS/loss reset "$name"
done
# A job that holds up nobody gets ten times this.
echo 400 >$TIMEOUT || exit
for name in $($TOOLS/loss --list); do
	wanted "a timeout ends a wait: $name" || continue
	check "a timeout ends a wait: $name" uses neptune $TOOLS/loss timeout "$name"
	echo 1 >/sys/kernel/debug/dri/0/reset
done
check "blobs may be aligned to more than the host's pages" shares_with_large_pages
