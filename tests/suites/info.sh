#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 110
#
# neptune-info on the reference host and on stock QEMU's devices, with each driver
# and with none. The manual's example runs on QEMU too.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

OUT=build/neptune-info
HOSTCTL=build/host/neptune-hostctl

# compile NAME SOURCE [OPTION...]
compile()
{
	# shellcheck disable=SC2016
	tools/vm/in-root sh -c 'cc -Iuapi/drm -o "$@" $(pkg-config --cflags --libs libdrm)' - \
		"$OUT/$1" "${@:2}"
}

in_guest()
{
	tools/vm/run --cpus 1 --driver none --resolution 320x240 "$@" -- "$0" "$PATTERN"
}

if [ -z "${NEPTUNE_DEVICE:-}" ]; then
	tools/vm/build tools/neptune-info tools/trace &&
		compile example Documentation/examples/submit.c &&
		compile other-capset-7.so tests/packaging/other-capset-7.c -shared -fPIC &&
		compile no-udmabuf.so tests/packaging/no-udmabuf.c -shared -fPIC &&
		in_guest --host-args 'window=128 lenient=1' &&
		in_guest --device 2d &&
		in_guest --device gl &&
		NEPTUNE_QEMU_PRELOAD=$PWD/$OUT/no-udmabuf.so in_guest --device gl \
			--kernel-args nodmabufs &&
		in_guest --device gl --device-args venus=false --kernel-args novenus
	exit
fi

# Outside the checkout, so that any user can run it.
INFO=/tmp/neptune-info
install $OUT/neptune-info $INFO
user=()
export VK_DRIVER_FILES=/usr/share/vulkan/icd.d/virtio_icd.json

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

# lacks IDS: the Neptune route has just these missing, and a fix for each.
lacks()
{
	json $((${#1} > 0)) "[.checks[] | select(.result == \"missing\" and .fix).id] as \$ids |
			     (\$ids | join(\" \")) == \"$1\" and .ready == (\$ids == [])" \
		--route=neptune
}

# opens ROUTES: just these are ready, and --route has the same exit status for each.
opens()
{
	local route

	json $((${#1} == 0)) ".ready == (\"$1\" != \"\") and \"$1\" ==
		([.routes | to_entries[] | select(.value.ready).key] | join(\" \"))" --check || return
	for route in neptune dxvk wined3d; do
		if [[ $1 == *$route* ]]; then
			json 0 '.ready and all(.checks[]; .result != "missing")' --route=$route
		else
			json 1 ".ready == false and .routes.$route.fix" --route=$route
		fi || return
	done
}

# advises ZERO_COPY TILED REGEX
advises()
{
	json 0 "[.scanout | .zero_copy, .tiled] == [$1, $2] and
		(.advice // \"none\" | test(\"$3\"))" --check
}

# is_not_neptune empty|plain
is_not_neptune()
{
	user=(env "CAPSET_7=$1" "LD_PRELOAD=$OUT/other-capset-7.so")
	json 0 '.neptune == null and any(.capsets[]; .id == 7 and .name == null)' && lacks capset &&
		text 1 --route=neptune 'capset 7 is another protocol'
}

# dxvk_lacks ID VARIABLE=VALUE: with that in the environment, only wined3d is left.
dxvk_lacks()
{
	user=(env "$2")
	json 0 ".routes | .dxvk.missing == \"$1\" and .wined3d.ready" --check
}

# example_runs CAPSET
example_runs()
{
	timeout 60 $OUT/example | grep "on capset $1\."
}

# as_nobody GROUPS CMD...
as_nobody()
{
	user=(setpriv --reuid nobody --regid nogroup --groups "$1")
	"${@:2}"
}

has_traits()
{
	exits 0 --json && diff /sys/kernel/debug/dri/0/host \
		<(jq -r '.host | to_entries[] | "\(.key) \(.value)"' <<<"$output")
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
	check "ref: the host's traits are those in debugfs" has_traits
	check "ref: window use" sees_window_in_use
	check "ref: text" text 0 -- 'driver: +neptune' 'size: +128 MiB' 'id 7, name neptune' \
		'has extension: +announced'
	check "ref: --check passes" as_nobody video,render text 0 --check 'ok +a mapped command ring'
	check "ref: --check names the groups" as_nobody nogroup \
		text 1 --check 'usermod -aG video' 'usermod -aG render'
	check "ref: Wine needs the primary node too" as_nobody render lacks primary-node
	check "ref: Neptune is the only route" opens neptune
	check "ref: tiled scanout leaves nothing to advise" advises true true '^none$'
	check "ref: the parts that tiling needs are named" \
		text 0 --check 'package neptune-guest' 'No real GPU'
	check "ref: an empty capset 7 is not Neptune" is_not_neptune empty
	check "ref: nor is one with other contents" is_not_neptune plain

	rmmod neptune && $HOSTCTL set extension=no-formats && vmctl bind neptune || exit
	check "ref: an empty list is not a missing extension" \
		json 0 '.scanout.extension == "empty"' --check
	check "ref: the advice is then the host's display" advises false false 'display imports no'

	vmctl bind virtio_gpu || exit
	check "in-tree: what it can tell" json 0 '.driver == "virtio_gpu" and .features.blob and
		.neptune.wire_version == 1 and any(.capsets[]; .id == 7) and .limits == null'
	check "in-tree: --check passes with a note" text 0 --check 'note +driver virtio_gpu'
	check "in-tree: the advice is this driver" advises false false '^install neptune'
	modprobe neptune || exit
	check "in-tree: a late neptune is the initramfs's fault" advises false false initramfs
}

on_plain_device()
{
	vmctl bind neptune || exit
	check "2d: no 3D, capsets or tiles" json 0 '.driver == "neptune" and .neptune == null and
		(.features["3d"] | not) and .capsets == [] and .window.size == 0 and
		(.formats | length == 4)'
	check "2d: what Neptune is missing" lacks '3d blob context-init window capset'
	check "2d: --check names QEMU's options" \
		text 1 --check 'virtio-gpu-gl-pci' 'blob=true' 'hostmem=' 'neptune=true'
	check "2d: no route" opens ''
	check "2d: the advice is stock QEMU's GL device" text 1 --check 'Next: start QEMU.*venus=true'
	check "bad options" eval 'exits 2 --nonsense && exits 2 extra && exits 2 --route=d3d'

	echo 1 >"$(realpath /sys/bus/virtio/drivers/neptune/virtio*/..)/remove"
	check "no device" lacks device
}

with_venus()
{
	vmctl bind neptune || exit
	check "gl: Neptune lacks only its capset" lacks capset
	check "gl: DXVK and wined3d are open" opens 'dxvk wined3d'
	check "gl: the text says so" text 0 --check 'Venus can use' 'virgl can use' 'driver cannot'
	check "gl: the advice is tiling" advises true false 'package neptune-host'
	check "gl: DXVK needs Vulkan 1.3" dxvk_lacks vulkan-version MESA_VK_VERSION_OVERRIDE=1.2
	check "gl: DXVK needs Venus in the guest" \
		dxvk_lacks vulkan VK_DRIVER_FILES="$(echo /usr/share/vulkan/icd.d/lvp_icd*.json)"
	check "gl: the example runs on Venus" example_runs 4

	rmmod neptune && vmctl bind neptune scanout_linear=0 || exit
	check "gl: without LINEAR, it is zero-copy scanout" advises false false scanout_linear=0
}

without_dma_bufs()
{
	vmctl bind neptune || exit
	check "no dma-bufs: Vulkan says so" text 0 --check 'note +no dma-bufs' 'cannot be zero-copy'
	check "no dma-bufs: the advice is about the host's driver" advises false false \
		'exports no dma-bufs'
}

without_venus()
{
	vmctl bind neptune || exit
	check "virgl: only wined3d is open" opens wined3d
	check "virgl: the advice is Venus" advises false false venus=true
	check "virgl: the example runs" example_runs 2
}

case $NEPTUNE_DEVICE:$(</proc/cmdline) in
ref:*) on_reference_host ;;
2d:*) on_plain_device ;;
*nodmabufs*) without_dma_bufs ;;
*novenus*) without_venus ;;
*) with_venus ;;
esac
