#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 340
# kernels: 7.3
# slow: 6.12 7.3
#
# What works under the in-tree driver works under this one, on each of QEMU's
# devices. Tests are named "DEVICE: CASE". gl-current is the GL device of the
# current QEMU, with a plain device beside it.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

DEVICES=(gl gl-current 2d 2d-gl)
# vga differs from 2d only in how the driver takes it over, which the bind suite tests.
[ -z "${NEPTUNE_SLOW:-}$PATTERN" ] || DEVICES+=(vga)
CASES="tests/differential/cases compared"
RESULTS=build/differential/results-${KERNEL:=7.3}
CURSOR=$RESULTS/cursor.ppm
SECOND_GPU="-device virtio-gpu-pci,id=second,xres=320,yres=240"

# QEMU's window gets an X server of the suite's own, whose cursor can be read.
if [ -z "${NEPTUNE_IN_ROOT:-}" ]; then
	tools/vm/build tests/clients tests/differential &&
		exec tools/vm/in-root env KERNEL="$KERNEL" xvfb-run --auto-servernum \
		--server-args "-screen 0 640x480x24 -noreset" "tests/suites/${0##*/}" "$PATTERN"
	exit
fi

# An emulating QEMU deadlocks if the guest resets virtio-vga while a window reads
# the VGA framebuffer.
has_window()
{
	[ "$1" != vga ]
}

# run_both NAME DEVICE REGEX [OPTION...]. The console is kept off the GPU, since
# the in-tree driver warns if it is unloaded under it.
run_both()
{
	local options=(--timeout 1200) second=''

	[ -z "${NEPTUNE_SLOW:-}" ] || options=(--timeout 3000)
	! has_window "$2" || options+=(--display)
	[ "$2" != gl-current ] || options+=(--qemu current) second=$SECOND_GPU
	touch "$RESULTS/$1".{virtio_gpu,neptune}
	# shellcheck disable=SC2086
	tools/vm/run --kernel "$KERNEL" --device "${2%-current}" --driver none "${options[@]}" \
		--resolution 320x240 --window 64M --kernel-args fbcon=map:2 \
		--qemu-args "-device virtio-tablet-pci $second" "${@:4}" -- \
		env CURSOR="$CURSOR" ${NEPTUNE_SLOW:+NEPTUNE_SLOW=1} \
		tests/differential/guest "$RESULTS/$1" $CASES --run "$3"
}

# compare DEVICE IN-TREE OURS
compare()
{
	tests/differential/compare device="$1" kernel="$KERNEL" tests/differential/expected.txt \
		"$2" "$3"
}

# cases_for DEVICE: the names that match the pattern. A device that differs little
# from gl or 2d leaves most of its cases to the slow run.
cases_for()
{
	local quick='' unseen='^$'

	case $1 in
	gl-current)
		# The second window covers the first, and Mesa's Venus finds no GPU beside it.
		quick='^(two_gpus_|rival_|gl_fence_|window_|submit_on_ring)'
		unseen='^(kms_|cursor_|fbdev|stalled_flip)|vulkan' ;;
	2d-gl | vga)
		quick='^(kms_every_format|kms_flips_dumb|kms_mode_of|cursor_legacy|fbdev)' ;;
	esac
	[ -z "${NEPTUNE_SLOW:-}$PATTERN" ] || quick=''
	has_window "$1" || unseen=^cursor_
	$CASES --list "$quick" | grep -Ev "$unseen" | sed "s/^/$1: /" | grep -E -- "$PATTERN" |
		sed 's/.* //'
}

every_case_ran()
{
	! $CASES --list | grep -vxFf <(cut -f1 "$RESULTS"/*.virtio_gpu)
}

# objects REGEX IN-TREE OURS: to lines of results, the comparison says that.
objects()
{
	local verdict

	verdict=$(compare test <(echo -en "$2") <(echo -en "$3")) && return 1
	grep -A1 -E "$1" <<<"$verdict" | grep '^not ok' >/dev/null
}

comparison_can_fail()
{
	local theirs='a\tpass\tvirtio_gpu\t1\t\n' ours='a\tpass\tneptune\t1\t\n'

	compare test <(echo -en "$theirs") <(echo -en "$ours") >/dev/null &&
		objects 'neptune fails' "$theirs" "${ours/pass/fail}" &&
		objects 'neptune gave no result' "$theirs" '' &&
		objects 'virtio_gpu: 1; neptune: 2' "$theirs" "${ours/1/2}" &&
		objects 'not neptune' "$theirs" "$theirs" &&
		objects 'not virtio_gpu' "$ours" "$ours" &&
		objects 'nothing was compared' "${theirs/pass/fail}" "${ours/pass/fail}"
}

# A limit that only this driver has stands in for a fault in it.
planted_fault_is_found()
{
	run_both planted 2d '^create_many$' --module-args max_buffers=100 &&
		objects 'neptune fails.*No space' "$(<"$RESULTS/planted.virtio_gpu")" \
			"$(<"$RESULTS/planted.neptune")"
}

rm -rf "$RESULTS"
mkdir -p "$RESULTS"
: >"$CURSOR"
build/clients/x-cursor "$CURSOR" &

for device in "${DEVICES[@]}"; do
	names=$(cases_for "$device")
	[ -n "$names" ] || continue
	PATTERN='' check "$device: the guest survives" \
		run_both "$device" "$device" "^(${names//$'\n'/|})$"
	compare "$device" "$RESULTS/$device".{virtio_gpu,neptune}
done
[ -n "$PATTERN" ] || check "every case ran on some device" every_case_ran
check "the comparison can fail" comparison_can_fail
[ -n "${NEPTUNE_CI:-}" ] || check "a planted fault is found" planted_fault_is_found
