#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 150
# kernels: 7.3
# slow: 6.12 debug
#
# The project's IGT tests on the reference host's models of crosvm and libkrun.
# Neither program is run.

set -o pipefail
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

LISTS=igt-tests/devices
CROSVM=(--device-args vq_size=512 --host-args)
status=0

# run NAME 'LIST...' OPTION...: one guest, whose tests are reported under NAME.
run()
{
	local list lists=()

	for list in $2; do
		lists+=("$LISTS/$list.testlist")
	done
	[ -n "$(igt_tests "${lists[@]}")" ] || return 0
	[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || exit
	run_igt build/igt-tests igt-tests/expected.txt "${lists[@]}" -- --resolution 640x480 \
		"${@:3}" | sed -uE "s/^(not )?ok /&$1:/" || status=1
}

if [ "$KERNEL" = debug ]; then
	run crosvm fragmented "${CROSVM[@]}" profile=crosvm
	run libkrun fragmented --host-args profile=libkrun
else
	run crosvm 'models crosvm' "${CROSVM[@]}" profile=crosvm
	run libkrun 'models libkrun' --host-args profile=libkrun
	run crosvm-without-virgl crosvm-without-virgl "${CROSVM[@]}" 'profile=crosvm virgl=0'
	run swiotlb bounced --device-args iommu_platform=on --kernel-args swiotlb=force \
		--host-args 'profile=libkrun features=virgl,blob,context_init,access_platform'
fi
exit $status
