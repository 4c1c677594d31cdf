#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 200
# slow: 7.3
#
# Without indirect descriptors each piece of a request takes an entry of the
# queue. The project's IGT tests on the reference host and on QEMU's 2D device, and
# upstream's on its GL device.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

GUEST_HAS=direct-descriptors
status=0
run_own_igt igt-tests/{core,kms}.testlist -- \
	--host-args features=virgl,edid,uuid,blob,context_init,alignment,event_idx || status=1
run_own_igt igt-tests/devices/2d.testlist -- --device 2d --device-args indirect_desc=off ||
	status=1
run_igt /usr/libexec/igt-gpu-tools igt-tests/upstream/{expected.txt,core.testlist} -- \
	--device gl --device-args indirect_desc=off --resolution 640x480 || status=1
exit $status
