#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 90
# slow: 7.3
#
# The driver's rules for Intel and AMD images agree with what Debian's iris and
# radeonsi allocate. Mesa's drm-shim stands in for the GPUs.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

INTEL=(skl tgl dg2 mtl lnl bmg)
AMD=(vega10 raven navi10 navi21 navi31 phoenix gfx1201)
TOOLS=build/layouts

# allocate CHIP SHIM
allocate()
{
	tools/vm/in-root env INTEL_STUB_GPU_PLATFORM="$1" AMDGPU_GPU_ID="$1" LD_PRELOAD="$2" \
		$TOOLS/mesa-layouts >"$TOOLS/$1.txt"
}

if ! in_guest; then
	tools/vm/build tests/layouts && shim=$(tools/vm/in-root tests/layouts/intel-shim) || exit
	for chip in "${INTEL[@]}"; do
		allocate "$chip" "$shim" || exit
	done
	for chip in "${AMD[@]}"; do
		allocate "$chip" libamdgpu_noop_drm_shim.so || exit
	done
	run_in_guest --device ref
	exit
fi

for chip in "${INTEL[@]}" "${AMD[@]}"; do
	check "layouts of $chip" $TOOLS/try-layouts <"$TOOLS/$chip.txt"
done
