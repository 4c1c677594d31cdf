#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 150
# slow: 7.3
#
# The project's IGT tests where all DMA goes through bounce buffers, as in a
# confidential guest.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

GUEST_HAS=swiotlb
status=0

# run LIST OPTION...
run()
{
	run_own_igt "igt-tests/devices/$1.testlist" -- --kernel-args swiotlb=force "${@:2}" ||
		status=1
}

run swiotlb --device gl --device-args iommu_platform=on
run 2d --device 2d --device-args iommu_platform=on
run swiotlb-ref --host-args \
	features=virgl,edid,uuid,blob,context_init,alignment,indirect,event_idx,access_platform
exit $status
