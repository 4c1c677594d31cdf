#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 100
# kernels: 7.3
# slow: 7.3 debug 6.12
# qemu: 7.3
#
# Debian's build of upstream IGT, from the lists in igt-tests/upstream/.
# NEPTUNE_SLOW=1 picks the slow lists, and NEPTUNE_DRIVER=virtio_gpu shows how the
# in-tree driver does.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

LISTS=igt-tests/upstream
# IGT picks a tiled modifier if it sees one, and can allocate those only on real GPUs.
LINEAR=modifiers=linear
expected=$LISTS/expected.txt
status=0

# run LIST OPTION...
run()
{
	run_igt /usr/libexec/igt-gpu-tools "$expected" "$LISTS/$1.testlist" -- \
		--driver "${NEPTUNE_DRIVER:-neptune}" --resolution 640x480 "${@:2}" || status=1
}

if [ "${NEPTUNE_QEMU:-}" = patched ]; then
	expected=build/qemu-expected.txt
	cat $LISTS/{qemu-,}expected.txt >$expected
	run kms --device gl
	run slow-clocked --device gl
	run extension --device gl
	run slow-async-flips --device gl --resolution 320x240
	exit $status
fi

case ${NEPTUNE_SLOW:+slow-}$KERNEL in
slow-debug)
	run slow-sw-sync --device ref --host-args $LINEAR ;;
slow-7.3)
	run slow --device ref --host-args $LINEAR
	run slow-clocked --device 2d
	run slow-async-flips --device ref --host-args $LINEAR
	run slow-two-heads --device ref --host-args "$LINEAR scanouts=2"
	run slow-suspend --device ref --host-args "$LINEAR scanouts=2" --sleep ;;
*)
	run core --device gl
	run kms --device 2d
	run extension --device ref --host-args $LINEAR ;;
esac
exit $status
