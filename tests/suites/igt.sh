#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 900
# kernels: debug 6.12 7.3
# slow: debug-6.12 rt
#
# The project's IGT tests on the reference host. Every list in igt-tests/ runs on
# every kernel, but for debug.testlist and probe.testlist (debug kernels only) and
# slow.testlist (7.3 only). The debug kernel is 7.3 too, so CI runs each list on only one
# of the two: on the faster, if it mostly binds the driver anew. CI leaves probe.testlist out.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

lists=()
for list in igt-tests/*.testlist; do
	case ${list##*/} in
	debug.testlist) [[ $KERNEL == debug* ]] || continue ;;
	probe.testlist) [[ $KERNEL == debug* && -z ${NEPTUNE_CI:-} ]] || continue ;;
	hosts.testlist | transport.testlist) [[ $KERNEL != debug || -z ${NEPTUNE_CI:-} ]] || continue ;;
	slow.testlist) [ "$KERNEL" = 7.3 ] || continue ;;
	*) [[ $KERNEL != 7.3 || -z ${NEPTUNE_CI:-} ]] || continue ;;
	esac
	lists+=("$list")
done

case $KERNEL in
debug*) GUEST_HAS=sanitizers; export IGT_TEST_TIMEOUT=${IGT_TEST_TIMEOUT:-600} ;;
rt) GUEST_HAS=preempt-rt ;;
esac
run_own_igt "${lists[@]}" -- --timeout 3500
