#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 60
# kernels: 6.12 7.3
#
# On the reference host: the calls of Neptune's Wine driver, and modifiers as
# wlroots, sway and drm_info see them.

# shellcheck source=tools/clients/guest/suite.sh
. "$(dirname "$0")/../../tools/clients/guest/suite.sh"
# shellcheck source=tools/clients/guest/layouts.sh
. tools/clients/guest/layouts.sh

# No tile size divides this mode. An event must not expire on a busy machine.
HOST_ARGS="mode=360x250 event_ms=600000"
CALLS="ref: the calls of Neptune's Wine driver, on"

if ! in_guest; then
	status=0
	run_in_guest --host-args "$HOST_ARGS" || status=$?
	# That driver checks the client and the host.
	! wanted "$CALLS virtio_gpu" ||
		NEPTUNE_DRIVER=virtio_gpu run_in_guest --host-args "$HOST_ARGS" || status=$?
	exit $status
fi

sorted()
{
	printf '%s\n' "$@" | sort
}

# is_host_list MODIFIER...
is_host_list()
{
	diff <(sorted "${LAYOUTS[@]}") <(sorted "$@")
}

drm_info_lists_pairs()
{
	local fourcc listed

	drm_info /dev/dri/card0 >$LOGS/drm_info || return
	grep 'ADDFB2_MODIFIERS = 1' $LOGS/drm_info || return
	for fourcc in XRGB8888 ARGB8888 XBGR8888 ABGR8888; do
		# Each modifier heads a list of its formats.
		mapfile -t listed < <(grep -oE "\(0x[0-9a-f]{16}\)|$fourcc" $LOGS/drm_info |
			grep -B1 $fourcc | grep -oE '0x\w+' | sort -u)
		is_host_list "${listed[@]}" || return
	done
}

copies()
{
	declare -A counters

	ask counters counters && echo "${counters[transfers]} ${counters[bytes_copied]}"
}

# scans_out PICTURE MODIFIER|any EXPECTED_MODIFIER: the host reads the producer's
# own buffer, in that layout, and sees every pixel of the picture.
scans_out()
{
	declare -A scanout comparison

	put_on_screen "$1" "$2" && ask comparison compare 0 "$1" 0 && ask scanout scanout 0 || return
	echo "$modifier: $planes plane(s), $bytes bytes, ${comparison[different]} wrong pixels"
	((modifier == $3 && scanout[modifier] == $3 && scanout[resource] == resource &&
	  comparison[different] == 0))
}

checksum()
{
	$HOSTCTL --field value checksum 0
}

# Part of the desktop compresses; none of the noise does.
equals_linear()
{
	local picture before

	before=$(copies) || return
	for picture in "$DESKTOP" "$NOISE"; do
		scans_out "$picture" "$1" "$1" && [ "$(checksum)" = "${linear_sum[picture]}" ] || return
	done
	[ "$(copies)" = "$before" ]
}

check_wlroots()
{
	local picture name linear_sum=()

	start_compositor || return
	for picture in "$DESKTOP" "$NOISE"; do
		scans_out "$picture" "$LINEAR" "$LINEAR" && linear_sum[picture]=$(checksum) || return
	done
	check "$WLROOTS lists the host's modifiers" is_host_list "${offers[@]}"
	check "$WLROOTS gets the host's best layout" \
		scans_out "$GRADIENT" any "${LAYOUTS[${LAYOUT_NAMES[0]}]}"
	for name in "${LAYOUT_NAMES[@]}"; do
		check "$WLROOTS shows $name with no copy" equals_linear "${LAYOUTS[$name]}"
	done
	finish_compositor
}

client_check "$CALLS $(vmctl driver)" $BIN/wine-calls
[ "$NEPTUNE_DRIVER" = neptune ] || exit 0

WLROOTS="ref: wlroots"
open_session || exit
client_check "ref: drm_info lists the host's pairs" drm_info_lists_pairs
client_check "ref: sway logs modifier support" sway_shows_wallpapers 'ADDFB2 modifiers supported'
tidily check_wlroots
