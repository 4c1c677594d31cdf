# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the suites tests/suites/desktops-*.sh share. Each desktop shows a client's
# picture, changes the mode and shows the picture at the new size. Pictures are
# read from the host and compared pixel by pixel.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "${BASH_SOURCE[0]}")/../clients/guest/suite.sh"
# shellcheck source=tests/desktops/compositors.sh
. tests/desktops/compositors.sh

FIRST_MODE=640x480
SECOND_MODE=800x600
# The host does not list it: the kernel's command line adds it.
FAST_MODE=720x540
RELEASES=(stable testing)
ROOTS=/run/desktops

# Print QEMU's options for $RELEASES, each of which is a disk.
desktop_disks()
{
	local release image

	for release in "${RELEASES[@]}"; do
		image=$(tools/vm/unpack desktops "$release") || return
		echo "-drive if=none,id=$release,format=raw,readonly=on,file=$image" \
		     "-device virtio-blk-pci,drive=$release,serial=$release"
	done
}

# boot DEVICE [OPTION...]
boot()
{
	local disks

	tools/vm/build tests/desktops && disks=$(desktop_disks) || return
	run_in_guest --device "$1" --resolution $FIRST_MODE --qemu-args "$disks" --timeout 3000 \
		--kernel-args video=$OUTPUT:$FAST_MODE@120 "${@:2}"
}

# mount_root RELEASE
mount_root()
{
	local dir=$ROOTS/$1 disk shared

	disk=$(grep -lx "$1" /sys/block/vd*/serial | cut -d/ -f4)
	mkdir -p "$dir"/{image,upper,work,root}
	mount -t erofs -o ro "/dev/$disk" "$dir/image" &&
		mount -t overlay -o "lowerdir=$dir/image,upperdir=$dir/upper,workdir=$dir/work" \
			none "$dir/root" || return
	for shared in dev dev/shm proc run sys tmp; do
		mount --bind "/$shared" "$dir/root/$shared" || return
	done
}

# share_checkout RELEASE: that root then has the checkout and the cache.
share_checkout()
{
	local shared

	for shared in "$NEPTUNE_CACHE" "$PWD"; do
		mount --mkdir --bind "$shared" "$ROOTS/$1/root$shared" || return
	done
}

mount_roots()
{
	local release

	modprobe -a virtio_blk erofs && udevadm settle || return
	for release in "${RELEASES[@]}"; do
		mount_root "$release" || return
	done
}

# One bus serves as both the system's and the session's.
open_desktop_session()
{
	open_session && mount_roots || return
	# mutter refuses one that another compositor has made.
	install -d -m 1777 /tmp/.X11-unix
	# llvmpipe attaches no fence to a buffer, so sway would flip to one that its
	# threads are still drawing, and the host would copy half a picture.
	export LP_NUM_THREADS=0
	export DBUS_SESSION_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/bus
	export DBUS_SYSTEM_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS
	start bus dbus-daemon --session --address "$DBUS_SESSION_BUS_ADDRESS" --print-address
	await bus logged bus unix: >/dev/null || return
	start logind build/desktops/fake-logind
	await logind logged logind ready >/dev/null
}

# shows_card WxH
shows_card()
{
	take_screenshot && $BIN/picture check "$1" "card:$shift" <$LOGS/screen.ppm
}

shows_first_picture()
{
	await "$desktop" shows_card $FIRST_MODE || return
	[ "$NEPTUNE_DEVICE" != gl ] || "${desktop}_uses_virgl"
}

changes_mode()
{
	"${desktop}_set_mode" $SECOND_MODE && await "$desktop" shows_card $SECOND_MODE
}

# KWin 6.7 wraps a wl_shm pool in a udmabuf, and hands that to EGL if it can.
has_made_udmabuf()
{
	grep -E "^0*$((${FIRST_MODE/x/*} * 4))\s.*\sudmabuf\s" /sys/kernel/debug/dma_buf/bufinfo
}

start_desktop()
{
	local client=wl-card

	[ "$desktop" != xorg ] || client=x-card
	"${desktop}_start" && start card "build/desktops/$client" "$shift"
}

# Each desktop gets a card of its own, so none can pass on another's picture.
run_desktop()
{
	local PATTERN=''

	shift=$((${shift:-0} + 1))
	if ! start_desktop; then
		echo "not ok $title starts"
		return
	fi
	check "$title shows a client" shows_first_picture
	[ "$desktop:$release" != kwin:testing ] ||
		check "$title has made a udmabuf of the client's pool" has_made_udmabuf
	[ "$desktop" != kwin ] || check "$title starts at the host's rate" kwin_has_preferred_mode
	check "$title changes the mode" changes_mode
}

# set_temperature KELVIN
set_temperature()
{
	busctl --user set-property org.gnome.SettingsDaemon.Color /org/gnome/SettingsDaemon/Color \
		org.gnome.SettingsDaemon.Color Temperature u "$1"
}

# No pixel of the card keeps half of its blue.
is_night()
{
	take_screenshot && (($(pamchannel -infile $LOGS/screen.ppm 2 | pamsumm -max -brief) < 128 &&
			     $(pamchannel -infile $LOGS/screen.ppm 0 | pamsumm -max -brief) > 200))
}

mutter_has_night_light()
{
	start colord "${inside[@]}" /usr/libexec/colord
	start night build/desktops/fake-night-light
	await night logged night ready >/dev/null &&
		await colord busctl --user status org.freedesktop.ColorManager >/dev/null &&
		start_desktop && await mutter shows_card $FIRST_MODE && ! is_night &&
		set_temperature 2000 && await mutter is_night
}

night_light()
{
	shift=$((${shift:-0} + 1))
	PATTERN='' client_check "$title has night light" mutter_has_night_light
}

# Prints the median of the microseconds between a client's frames, and their rate.
frame_times()
{
	grep -oE 'p2p +[0-9]+' $LOGS/frames | tail -n 600 | sort -nk2 |
		awk '{ times[NR] = $2; sum += $2 }
		     END { if (NR < 600) exit 1; printf "%d %.1f\n", times[NR / 2], 1e6 * NR / sum }'
}

sway_flips_at_120_hz()
{
	local median rate

	WLR_RENDERER=pixman start_sway "xwayland disable" "swaybg_command -" \
		"for_window [title=.] floating enable" && sway_set_mode $FAST_MODE || return
	start frames stdbuf -oL weston-presentation-shm
	pause 7
	read -r median rate < <(await frames frame_times) || return
	echo "$rate frames a second; the median takes $median us"
	((median > 8250 && median < 8420))
}

fast_mode()
{
	PATTERN='' client_check "$title flips at 120 Hz" sway_flips_at_120_hz
}

# kmscube_turns OPTION...
kmscube_turns()
{
	start kmscube "${inside[@]}" stdbuf -oL kmscube "$@"
	cube_turns kmscube $KMSCUBE_BACKGROUND && logged kmscube 'renderer: "virgl' &&
		logged kmscube 'OpenGL ES .* Mesa'
}

run_kmscube()
{
	PATTERN='' client_check "$title" kmscube_turns
	PATTERN='' client_check "$title, atomic" kmscube_turns --atomic
}

# check_desktop DESKTOP [RELEASE [FUNCTION]]: without a release, that of the rig's
# root. FUNCTION takes the place of the usual tests.
check_desktop()
{
	local desktop=$1 release=${2:-} title="$NEPTUNE_DEVICE: $1${2:+ ($2)}" inside=()

	wanted "$title" || return 0
	[ -z "$release" ] || inside=(chroot "$ROOTS/$release/root")
	rm -f "$XDG_RUNTIME_DIR"/wayland-*
	unset DISPLAY WAYLAND_DISPLAY XAUTHORITY
	tidily "${3:-run_desktop}"
}

# run_desktops DEVICE
run_desktops()
{
	in_guest || { boot "$1"; return; }
	open_desktop_session || return
	check_desktop mutter stable
	check_desktop kwin stable
	check_desktop kwin testing
	check_desktop xorg stable
	check_desktop sway
	check_desktop sway stable
	check_desktop weston
	check_desktop weston stable
	if [ "$1" = gl ]; then
		check_desktop kmscube stable run_kmscube
	else
		check_desktop sway '' fast_mode
	fi
	[[ $1 == gl && $NEPTUNE_QEMU != patched ]] || check_desktop mutter stable night_light
}
