# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the suites tests/suites/clients-*.sh share. Each runs itself in a guest.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../../tests/lib.sh"
# shellcheck source=tools/clients/guest/session.sh
. tools/clients/guest/session.sh

# shellcheck disable=SC2034
SMALL_SCREEN=320x240

in_guest()
{
	[ -n "${NEPTUNE_DEVICE:-}" ]
}

# run_in_guest OPTION...: run the suite in a guest. NEPTUNE_DRIVER=virtio_gpu
# shows how the in-tree driver fares.
run_in_guest()
{
	tools/vm/build tools/clients &&
		tools/vm/run --kernel "${KERNEL:-7.3}" --driver "${NEPTUNE_DRIVER:-neptune}" \
			--timeout 1800 "$@" -- "tests/suites/${0##*/}" "$PATTERN"
}

# Run CMD, and stop what it has started.
tidily()
{
	local before=" ${!running[*]} " name status=0

	"$@" || status=$?
	for name in "${!running[@]}"; do
		[[ $before == *" $name "* ]] || stop "$name"
	done
	return $status
}

# client_check NAME CMD...
client_check()
{
	check "$1" tidily "${@:2}"
}

# wallpaper SCENE: print the name of a PNG that fills the screen with it.
wallpaper()
{
	$BIN/picture draw "$(screen_size)" "$1" | pnmtopng >"$LOGS/$1.png"
	echo "$LOGS/$1.png"
}

# kms_query FILTER: apply a jq filter to what drm_info says of the device.
kms_query()
{
	drm_info -j /dev/dri/card0 | jq -e ".[] | $1"
}

advertises_no_modifiers()
{
	kms_query '.driver.caps.ADDFB2_MODIFIERS == 0 and (.planes | length > 0) and
		all(.planes[]; .properties | has("IN_FORMATS") | not)'
}

# In the tests below, each picture differs from those shown before it.

# sway_shows_wallpapers LINE: with pixman, logging that line.
sway_shows_wallpapers()
{
	WLR_RENDERER=pixman start_sway "xwayland disable" "output * bg $(wallpaper card:10) center" &&
		await sway shows card:10 &&
		swaymsg -q "output * bg $(wallpaper card:11) center" &&
		await sway shows card:11 &&
		logged sway 'Creating pixman renderer' && logged sway "$1"
}

# weston_shows_wallpaper pixman|gl PROOF
weston_shows_wallpaper()
{
	cat >$LOGS/weston.ini <<-END
	[shell]
	background-image=$(wallpaper card:20)
	panel-position=none
	startup-animation=none
	[input-method]
	path=
	END
	start weston weston --backend=drm --renderer="$1" --continue-without-input \
		--idle-time=0 --config=$LOGS/weston.ini
	await weston shows card:20 && logged weston "$2" &&
		logged weston 'DRM: does not support GBM modifiers'
}

# buffer_follows KIND TEST: TEST sees the card, before and after it is redrawn.
buffer_follows()
{
	start buffer $BIN/show-buffer "$1"
	await buffer "$2" card:0 && kill -USR1 "${running[buffer]}" && await buffer "$2" card:1
}
