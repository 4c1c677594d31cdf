#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 10000
# wine: 7.3
# needs: qemu mesa
#
# Wine's own tests of d3d11 and dxgi, on wined3d and on DXVK. Our driver, Mesa and QEMU
# may fail no check that the in-tree driver passes with Debian's.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

TESTS=build/wine

# chosen ROUTE TEST: the names of the cases that match the pattern.
chosen()
{
	sed "s/^/$1 $2: /" "$TESTS/$2.cases" | grep -E -- "$PATTERN" | sed 's/.* //' | xargs
}

# for_each_test CMD...: it gets a route and a test.
for_each_test()
{
	local route test status=0

	for route in wined3d dxvk; do
		for test in d3d11 dxgi; do
			[ -z "$(chosen $route $test)" ] || "$@" $route $test || status=1
		done
	done
	return $status
}

run_cases()
{
	tests/wine/run-cases "$TESTS/$1-$2.$(vmctl driver).log" "$(chosen "$1" "$2")" \
		tests/clients/wine "$1" "$TESTS/$2.exe" "$2"
}

compare()
{
	tests/wine/compare "$1 $2" "$TESTS/$1-$2".{virtio_gpu,neptune}.log
}

# boot OPTION...
boot()
{
	PATTERN=$pattern run_in_guest --device gl --memory 4G --timeout 14400 "$@"
}

if in_guest; then
	open_session && start_sway_with_x11 && start_wine && for_each_test run_cases
	exit
fi

tests/clients/wine prepare && tools/vm/build tests/wine || exit
rm -f $TESTS/*.log
for_each_test false && exit
pattern=$PATTERN
PATTERN='' check "the stock stack survives" boot --driver virtio_gpu --mesa stock --qemu stable
PATTERN='' check "our stack survives" boot --driver neptune --mesa patched --qemu patched
for_each_test compare
