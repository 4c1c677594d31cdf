# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For scripts in a guest: start programs and compositors, and wait for pictures.

BIN=build/clients
HOSTCTL=build/host/neptune-hostctl
LOGS=/run/clients
# Nothing is ever written to this pipe.
SILENCE=$LOGS/silence
PATIENCE=240

declare -A running=()
# What runs a command in the root that has the compositor.
inside=()

open_session()
{
	mkdir -p $LOGS
	[ -p $SILENCE ] || mkfifo $SILENCE
	export LIBSEAT_BACKEND=seatd WLR_LIBINPUT_NO_DEVICES=1 MESA_SHADER_CACHE_DISABLE=true
	export VK_DRIVER_FILES=${VK_DRIVER_FILES:-/usr/share/vulkan/icd.d/virtio_icd.json}
	SEATD_VTBOUND=0 start seatd seatd
	await seatd test -S /run/seatd.sock
}

# start NAME CMD...: run CMD in the background, with its output in $LOGS/NAME.
start()
{
	: >"$LOGS/$1"
	"${@:2}" >>"$LOGS/$1" 2>&1 <>$SILENCE &
	running[$1]=$!
}

# stop NAME...
stop()
{
	local name

	for name; do
		[ -n "${running[$name]:-}" ] || continue
		kill "${running[$name]}" 2>/dev/null || true
		wait "${running[$name]}" 2>/dev/null || true
		unset "running[$name]"
	done
}

# sleep(1) without a new process, which is dear under emulation.
pause()
{
	read -rt "$1" <>$SILENCE || true
}

# await NAME TEST...: repeat TEST until it passes, for as long as NAME runs.
await()
{
	local deadline=$((SECONDS + PATIENCE)) tries=0

	until "${@:2}" 2>/dev/null; do
		if ((SECONDS > deadline)) || ! kill -0 "${running[$1]}" 2>/dev/null; then
			"${@:2}" && return
			echo "gave up waiting for $1: ${*:2}"
			tail -n 20 "$LOGS/$1"
			return 1
		fi >&2
		pause $((tries++ / 4)).3
	done
}

# logged NAME REGEX: print the first such line of NAME's output.
logged()
{
	grep -aE -m1 -- "$2" "$LOGS/$1" || {
		echo "$1 did not log: $2" >&2
		return 1
	}
}

# The size of the first output's preferred mode.
screen_size()
{
	local modes=(/sys/class/drm/card*-Virtual-1/modes) size

	read -r size <"${modes[0]}" && echo "$size"
}

# Save the host's picture as $LOGS/screen.ppm.
take_screenshot()
{
	local file=$BIN/screen.$SRANDOM.png

	if [ "$NEPTUNE_DEVICE" = ref ]; then
		$HOSTCTL png 0 $file && pngtopnm $file >$LOGS/screen.ppm && rm $file
	else
		vmctl screenshot $LOGS/screen.ppm
	fi
}

# shows SCENE: whether the host's picture is that one; see "picture --help".
shows()
{
	take_screenshot && $BIN/picture check "$(screen_size)" "$1" <$LOGS/screen.ppm
}

# start_sway [CONFIG LINE...]: afterwards, clients and swaymsg find it.
start_sway()
{
	local found=$LOGS/sway.env

	rm -f $found
	unset WAYLAND_DISPLAY DISPLAY SWAYSOCK
	printf '%s\n' "default_border none" "swaynag_command -" "$@" \
		"exec export -p | grep -E ' (WAYLAND_DISPLAY|DISPLAY|SWAYSOCK)=' >$found" \
		>$LOGS/sway.config
	start sway "${inside[@]}" sway --debug --config $LOGS/sway.config
	await sway test -s $found || return
	# shellcheck disable=SC1090
	. $found
}

start_sway_with_x11()
{
	start_sway "swaybg_command -" "xwayland force"
}

# Start Wine's desktop in that sway, for programs that tests/clients/wine runs.
start_wine()
{
	start desktop tests/clients/wine wined3d $BIN/keep-desktop.exe
	await desktop logged desktop ^desktop: >/dev/null
}

stop_wine()
{
	WINEPREFIX=/run/wine wineserver --kill || true
	stop desktop
}
