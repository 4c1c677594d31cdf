#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 40
#
# neptune-info on the reference host and on a plain device, with each driver and
# with none.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

if [ -z "${NEPTUNE_DEVICE:-}" ]; then
	tools/vm/build tools/neptune-info tools/trace &&
		tools/vm/run --cpus 1 --driver none --host-args 'window=128 lenient=1' \
			-- "$0" "$@" &&
		tools/vm/run --cpus 1 --driver none --device 2d -- "$0" "$@"
	exit
fi

# Outside the checkout, so that any user can run it.
INFO=/tmp/neptune-info
install build/neptune-info/neptune-info $INFO
user=()

# exits STATUS [OPTION...]: the output is left in $output.
exits()
{
	local status=0

	output=$("${user[@]}" $INFO "${@:2}") || status=$?
	[ $status = "$1" ] || { echo "exit status $status: $output"; false; }
}

# json STATUS FILTER [OPTION]
json()
{
	exits "$1" --json "${@:3}" || return
	jq -e "$2" <<<"$output" >/dev/null || { echo "$output"; false; }
}

# text STATUS OPTION REGEX...
text()
{
	local line

	exits "$1" "$2" || return
	for line in "${@:3}"; do
		[[ $output =~ $line ]] || { echo "no $line in: $output"; return 1; }
	done
}

# lacks IDS: --check finds just these missing, and has a fix for each.
lacks()
{
	json $((${#1} > 0)) "[.checks[] | select(.result == \"missing\" and .fix).id] as \$ids |
			     (\$ids | join(\" \")) == \"$1\" and .ready == (\$ids == [])" --check
}

# as_nobody GROUPS CMD...
as_nobody()
{
	user=(setpriv --reuid nobody --regid nogroup --groups "$1")
	"${@:2}"
}

sees_window_in_use()
{
	coproc build/trace/busy
	read -r <&"${COPROC[0]}"
	json 0 '.window | .size == 128 * 1048576 and .used >= 8 * 1048576'
	local status=$?
	kill "$COPROC_PID"
	return $status
}

on_reference_host()
{
	check "unbound: says so" json 1 '.driver == null and .device != null'
	check "unbound: --check names the driver" text 1 --check 'fix: sudo modprobe neptune'

	vmctl bind neptune job_timeout_ms=45000 || exit
	check "ref: driver, features and limits" json 0 '.driver == "neptune" and .neptune_ioctls and
		.features.window and .features.modifiers and .limits.job_timeout_ms == 45000'
	check "ref: capsets and wire version" json 0 '.neptune.wire_version == 1 and
		any(.capsets[]; . == {id: 7, name: "neptune", max_version: 0, max_size: 60})'
	check "ref: formats by name" json 0 'any(.formats[]; . ==
		{format: "XR24", modifier: "0x0100000000000002", planes: 1, name: "INTEL_Y_TILED"})'
	check "ref: window use" sees_window_in_use
	check "ref: text" text 0 -- 'driver: +neptune' 'size: +128 MiB' 'id 7, name neptune'
	check "ref: --check passes" as_nobody video,render text 0 --check 'ok +a mapped command ring'
	check "ref: --check names the groups" as_nobody nogroup \
		text 1 --check 'usermod -aG video' 'usermod -aG render'
	check "ref: Wine needs the primary node too" as_nobody render lacks primary-node

	vmctl bind virtio_gpu || exit
	check "in-tree: what it can tell" json 0 '.driver == "virtio_gpu" and .features.blob and
		.neptune.wire_version == 1 and any(.capsets[]; .id == 7) and .limits == null'
	check "in-tree: --check passes with a note" text 0 --check 'note +driver virtio_gpu'
}

on_plain_device()
{
	vmctl bind neptune || exit
	check "2d: no 3D, capsets or formats" json 0 '.driver == "neptune" and .neptune == null and
		(.features["3d"] | not) and .capsets == [] and .formats == [] and .window.size == 0'
	check "2d: --check lists what is missing" lacks '3d blob context-init window capset'
	check "2d: --check names QEMU's options" \
		text 1 --check 'virtio-gpu-gl-pci' 'blob=true' 'hostmem=' 'neptune=true'
	check "bad options" eval 'exits 2 --nonsense && exits 2 extra'

	echo 1 >"$(realpath /sys/bus/virtio/drivers/neptune/virtio*/..)/remove"
	check "no device" lacks device
}

if [ "$NEPTUNE_DEVICE" = ref ]; then
	on_reference_host
else
	on_plain_device
fi
