#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 600
# kernels: debug 6.12 7.3
#
# The project's IGT tests on the reference host. Every list in igt-tests/ runs on
# every kernel, but for debug.testlist (debug only) and slow.testlist (7.3 only).

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

lists=()
for list in igt-tests/*.testlist; do
	case ${list##*/} in
	debug.testlist) [ "$KERNEL" = debug ] || continue ;;
	slow.testlist) [ "$KERNEL" = 7.3 ] || continue ;;
	esac
	lists+=("$list")
done

[ -n "$(igt_tests "${lists[@]}")" ] || exit 0
[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || exit
run_igt "${NEPTUNE_IGT_DIR:-build/igt-tests}" igt-tests/expected.txt "${lists[@]}"
