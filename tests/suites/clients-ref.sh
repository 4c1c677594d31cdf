#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 60
# kernels: 7.3
# slow: 6.12
#
# On the reference host: the calls of Neptune's Wine driver, and modifiers as
# wlroots, sway and drm_info see them.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"
# shellcheck source=tests/clients/guest/layouts.sh
. tests/clients/guest/layouts.sh

# No tile size divides this mode. An event must not expire on a busy machine.
HOST_ARGS="mode=360x250 event_ms=600000"
CALLS="ref: the calls of Neptune's Wine driver, on"
LISTS="ref: wlroots lists the host's modifiers"
PICKS="ref: wlroots gets the host's best layout"
SHOWS="ref: wlroots shows, with no copy,"

if ! in_guest; then
	status=0
	run_in_guest --host-args "$HOST_ARGS" || status=$?
	# That driver checks the client and the host.
	[ -n "${NEPTUNE_CI:-}" ] || ! wanted "$CALLS virtio_gpu" ||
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

	drm_info -j /dev/dri/card0 >$LOGS/drm_info.json &&
		jq -e '.[].driver.caps.ADDFB2_MODIFIERS == 1' $LOGS/drm_info.json || return
	for fourcc in XR24 AR24 XB24 AB24; do
		mapfile -t listed < <(jq --arg name $fourcc '
			($name | explode | reverse | reduce .[] as $c (0; . * 256 + $c)) as $format |
			.[].planes[].properties | select(.type.spec[.type.value].name == "Primary") |
			.IN_FORMATS.data[] | select(any(.formats[]; . == $format)) | .modifier
			' $LOGS/drm_info.json | xargs printf '0x%016x\n')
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

wants_wlroots()
{
	printf '%s\n' "$LISTS" "$PICKS" "${LAYOUT_NAMES[@]/#/$SHOWS }" | grep -qE -- "$PATTERN"
}

check_wlroots()
{
	local picture name linear_sum=()

	start_compositor || return
	for picture in "$DESKTOP" "$NOISE"; do
		scans_out "$picture" "$LINEAR" "$LINEAR" && linear_sum[picture]=$(checksum) || return
	done
	check "$LISTS" is_host_list "${offers[@]}"
	check "$PICKS" scans_out "$GRADIENT" any "${LAYOUTS[${LAYOUT_NAMES[0]}]}"
	for name in "${LAYOUT_NAMES[@]}"; do
		check "$SHOWS $name" equals_linear "${LAYOUTS[$name]}"
	done
	finish_compositor
}

client_check "$CALLS $(vmctl driver)" $BIN/wine-calls
[ "$NEPTUNE_DRIVER" = neptune ] || exit 0

PATIENCE=40; open_session || exit
client_check "ref: drm_info lists the host's pairs" drm_info_lists_pairs
client_check "ref: sway logs modifier support" sway_shows_wallpapers 'ADDFB2 modifiers supported'
! wants_wlroots || tidily check_wlroots
