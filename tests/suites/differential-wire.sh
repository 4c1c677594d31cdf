#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 140
# kernels: 7.3
#
# An unknown host gets only what the in-tree driver would send it. The reference
# host records both drivers' commands, for a desktop and the differential cases.
# It runs no virgl, so whether a case passes does not count here.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

CASES="tests/differential/cases compared"
RECORDS=build/differential/records
ALLOWED=tests/differential/only-ours.txt
UNKNOWN="identity=unknown extension=off lenient=1 garbage=1"
declare -A HOSTS=(
	[3d]="features=virgl,edid,uuid,blob,context_init,indirect,event_idx virgl=1 capset_id=4 window=64"
	[2d]="features=edid,indirect,event_idx window=0 num_capsets=0"
	[2d-blobs]="features=edid,blob,indirect,event_idx window=0 num_capsets=0"
)
# No case of the first step asks for a read-back or an unusual format, so none can
# excuse the driver for doing so by itself.
FIRST_CASES='^(kms_(?!every_format_resource)|cursor_|fbdev|mmap_|window_|prime_dmabuf)'
# These need QEMU's own device, or a host that Mesa can use.
LEFT_OUT='^(stalled_|gl_|vulkan_|two_gpus_|rival_)'

frames()
{
	$HOSTCTL --field frames counters
}

# frames_pass COUNT
frames_pass()
{
	(($(frames) > $1))
}

# redraws CMD...
redraws()
{
	local before

	before=$(frames) && "$@" && await sway frames_pass "$before"
}

# A window comes, moves and goes, the host resizes its display, and that blanks.
desktop_session()
{
	local x

	WLR_RENDERER=pixman start_sway "xwayland disable" "output * bg $(wallpaper card:1) center" \
		'for_window [title=".*"] floating enable' && await sway shows card:1 &&
		redraws start window weston-flower || return
	for x in 10 30 50 70; do
		redraws swaymsg -q move position $x 20 || return
	done
	stop window && await sway shows card:1 && $HOSTCTL display 0 400 300 &&
		swaymsg -q 'output * power off' && redraws swaymsg -q 'output * power on' &&
		$HOSTCTL defaults
}

# run_cases GREP_OPTION...
run_cases()
{
	local names

	names=$($CASES --list | grep -Ev "$LEFT_OUT" | grep -P "$@")
	$CASES --run "^(${names//$'\n'/|})$"
}

# A host that is slow to answer must not be asked anything more.
slow_host()
{
	$HOSTCTL stall 2000 && $CASES --run '^(wait_when_idle|fence_in_and_out)$'
}

# first_step DRIVER FILE
first_step()
{
	$HOSTCTL record "$2" && vmctl bind "$1" && modprobe vgem && tidily desktop_session
}

# record DRIVER PREFIX
record()
{
	first_step "$1" "$2.$1.1" && run_cases "$FIRST_CASES" >"$2.$1.results" &&
		$HOSTCTL record "$2.$1.2" && run_cases -v "$FIRST_CASES" >>"$2.$1.results" &&
		slow_host >>"$2.$1.results" && rmmod "$1" && $HOSTCTL record
}

if in_guest; then
	PATIENCE=60; open_session && record virtio_gpu "$2" && record neptune "$2" || exit
	[[ $2 != */2d ]] || { $HOSTCTL set identity=qemu && first_step neptune "$2.as-qemu"; }
	exit
fi

allowed()
{
	grep '^[^#]' $ALLOWED
}

# only_in FILE OTHER...: the lines that only the first has. Of a command that only
# it has, one line says enough.
only_in()
{
	cat "${@:2}" | awk -F ': ' 'FILENAME == "-" { seen[$0]; subjects[$1]; next }
		!($0 in seen) && ($1 in subjects || $2 == "is sent")' - "$1"
}

# only_ours HOST
only_ours()
{
	local prefix=$RECORDS/$1

	{
		only_in "$prefix".{neptune,virtio_gpu}.1
		only_in "$prefix".neptune.2 "$prefix".virtio_gpu.[12]
	} | sort -u
}

# nothing_more CMD...: all that CMD prints is allowed.
nothing_more()
{
	! "$@" | grep -vxEf <(allowed) | sed 's/^/only neptune: /' | grep .
}

# sends_nothing_more HOST. Empty records would agree too.
sends_nothing_more()
{
	local driver

	for driver in virtio_gpu neptune; do
		grep -q '^update_cursor of .*: is sent' "$RECORDS/$1.$driver.1" &&
			grep -q '^transfer_to_host.*: is sent' "$RECORDS/$1.$driver.2" || return
	done
	nothing_more only_ours "$1"
}

known_host_gets_more()
{
	! nothing_more only_in $RECORDS/2d.{as-qemu,virtio_gpu.1}
}

list_is_not_stale()
{
	local host entry found status=0

	found=$(for host in "${!HOSTS[@]}"; do only_ours "$host"; done)
	while read -r entry; do
		grep -qxE "$entry" <<<"$found" || { echo "never seen: $entry"; status=1; }
	done < <(allowed)
	return $status
}

# boot HOST. The in-tree driver warns if it is unloaded under the console.
boot()
{
	tools/vm/run --kernel "${KERNEL:-7.3}" --driver none --timeout 900 --resolution $SMALL_SCREEN \
		--kernel-args fbcon=map:1 --host-args "$UNKNOWN ${HOSTS[$1]}" -- \
		"tests/suites/${0##*/}" '' "$RECORDS/$1"
}

tools/vm/build tests/clients tests/differential || exit
mkdir -p $RECORDS
for host in "${!HOSTS[@]}"; do
	wanted "$host: " && [[ $host != 2d-blobs || -z ${NEPTUNE_CI:-} ]] || continue
	rm -f "$RECORDS/$host".*
	PATTERN='' check "$host: both drivers are recorded" boot "$host"
	PATTERN='' check "$host: an unknown host gets nothing more" sends_nothing_more "$host"
	[ "$host" != 2d ] || PATTERN='' check "2d: the check fails for QEMU" known_host_gets_more
done
[ -n "$PATTERN" ] || check "each exception is still needed" list_is_not_stale
