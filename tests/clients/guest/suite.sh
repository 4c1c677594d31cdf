# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the suites tests/suites/clients-*.sh share. Each runs itself in a guest.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
# shellcheck source=tests/clients/guest/session.sh
. tests/clients/guest/session.sh

# shellcheck disable=SC2034
SMALL_SCREEN=320x240 KMSCUBE_BACKGROUND=808080 VKCUBE_BACKGROUND=333333

in_guest()
{
	[ -n "${NEPTUNE_DEVICE:-}" ]
}

# run_in_guest OPTION...: run the suite in a guest. NEPTUNE_DRIVER=virtio_gpu
# shows how the in-tree driver fares.
run_in_guest()
{
	tools/vm/build tests/clients &&
		tools/vm/run --kernel "${KERNEL:-7.3}" --driver "${NEPTUNE_DRIVER:-neptune}" \
			--timeout 1800 "$@" -- "$SCRIPT" "$PATTERN"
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

# shows_another SCENE: like shows, but not the picture that was seen last.
shows_another()
{
	shows "$1" && ! cmp -s $LOGS/screen.ppm $LOGS/earlier.ppm
}

# cube_turns NAME BACKGROUND
cube_turns()
{
	await "$1" shows "cube:$2" && cp $LOGS/screen.ppm $LOGS/earlier.ppm &&
		await "$1" shows_another "cube:$2"
}

# kms_query FILTER: apply a jq filter to what drm_info says of the device.
kms_query()
{
	drm_info -j /dev/dri/card0 | jq -e ".[] | $1"
}

advertises_only_linear()
{
	kms_query '.driver.caps.ADDFB2_MODIFIERS == 1 and (.planes | length > 0) and
		all(.planes[]; [.properties.IN_FORMATS.data[].modifier] == [0])'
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
	await weston shows card:20 && logged weston "$2" || return
	[ "$(vmctl driver)" != neptune ] || logged weston 'DRM: supports GBM modifiers'
}

# pixel_is X Y RRGGBB
pixel_is()
{
	[ "$(vmctl pixel "$1" "$2")" = "$3" ]
}

is_warm_white()
{
	local pixel

	pixel=$(vmctl pixel 100 100) && echo "$pixel" &&
		((0x${pixel:0:2} > 0x${pixel:2:2} + 32 && 0x${pixel:2:2} > 0x${pixel:4:2} + 32))
}

# Day and night are both at 3000 K.
wlsunset_warms_the_picture()
{
	start_sway "xwayland disable" "output * bg #ffffff solid_color" &&
		await sway pixel_is 100 100 ffffff || return
	start wlsunset wlsunset -t 3000 -T 3001 -S 06:00 -s 18:00
	await wlsunset is_warm_white && stop wlsunset && await sway pixel_is 100 100 ffffff
}

# buffer_follows KIND TEST: TEST sees the card, before and after it is redrawn.
buffer_follows()
{
	start buffer $BIN/show-buffer "$1"
	await buffer "$2" card:0 && kill -USR1 "${running[buffer]}" && await buffer "$2" card:1
}
