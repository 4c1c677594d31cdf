# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# For each desktop NAME, in a guest:
#
#   NAME_start        start it, under that name, and wait until it takes clients
#   NAME_start_x11    the same with Xwayland, for mutter, KWin and sway
#   NAME_set_mode WxH have it change the mode
#   NAME_uses_virgl   whether it draws with the host's GPU
#
# "${inside[@]}" runs a command in the root that has the desktop.

OUTPUT=Virtual-1
WAYLAND_SOCKET_NAME=wayland-9

# await_wayland NAME
await_wayland()
{
	export WAYLAND_DISPLAY=$WAYLAND_SOCKET_NAME
	await "$1" test -S "$XDG_RUNTIME_DIR/$WAYLAND_DISPLAY"
}

# with_x11 NAME OPTION...: the compositor runs a program, which tells where its clients go.
with_x11()
{
	local found=$LOGS/x11.env

	rm -f "$found"
	cat >"$LOGS/x11" <<-END
	#!/bin/sh
	export -p | grep -E ' (DISPLAY|XAUTHORITY)=' >$found
	exec tail -f --pid \$PPID /dev/null
	END
	chmod +x "$LOGS/x11"
	# shellcheck disable=SC1090
	"$1_start" "${@:2}" "$LOGS/x11" && await "$1" test -s "$found" && . "$found"
}

mutter_start()
{
	start mutter "${inside[@]}" env COGL_DEBUG=winsys mutter --wayland \
		--display-server --wayland-display $WAYLAND_SOCKET_NAME "${@:---no-x11}"
	await_wayland mutter
}

mutter_start_x11()
{
	with_x11 mutter --
}

# display_config METHOD ARGUMENT...
display_config()
{
	busctl --user --json=short --timeout="$PATIENCE" call org.gnome.Mutter.DisplayConfig \
		/org/gnome/Mutter/DisplayConfig org.gnome.Mutter.DisplayConfig "$@"
}

mutter_set_mode()
{
	local serial mode temporary=1

	read -r serial mode < <(display_config GetCurrentState | jq -r --arg size "$1@" \
		'.data | "\(.[0]) \(first(.[1][0][1][][0] | select(startswith($size))))"') &&
		display_config ApplyMonitorsConfig 'uua(iiduba(ssa{sv}))a{sv}' "$serial" $temporary \
			1 0 0 1.0 0 true 1 $OUTPUT "$mode" 0 0
}

mutter_uses_virgl()
{
	logged mutter 'GL_RENDERER: virgl'
}

kwin_start()
{
	start kwin "${inside[@]}" env QT_FORCE_STDERR_LOGGING=1 kwin_wayland --drm \
		--no-lockscreen --no-global-shortcuts --no-kactivities --socket $WAYLAND_SOCKET_NAME "$@"
	await_wayland kwin && await kwin busctl --user status org.kde.KWin >/dev/null
}

kwin_start_x11()
{
	with_x11 kwin --xwayland
}

kwin_set_mode()
{
	QT_QPA_PLATFORM=wayland timeout "$PATIENCE" "${inside[@]}" \
		kscreen-doctor "output.$OUTPUT.mode.$1@60"
}

# kscreen-doctor marks the current mode with a star, and the preferred one with "!".
kwin_has_preferred_mode()
{
	QT_QPA_PLATFORM=wayland timeout "$PATIENCE" "${inside[@]}" kscreen-doctor --outputs |
		sed 's/\x1b\[[0-9;]*m//g' | grep -oE '[0-9x@.]+\*!'
}

kwin_uses_virgl()
{
	busctl --user --timeout="$PATIENCE" call org.kde.KWin /KWin org.kde.KWin supportInformation |
		grep -oE 'OpenGL renderer string: virgl'
}

xorg_start()
{
	start xorg "${inside[@]}" Xorg :9 -verbose 3 -noreset -nolisten tcp -s 0
	export DISPLAY=:9
	await xorg test -S /tmp/.X11-unix/X9
}

xorg_set_mode()
{
	timeout "$PATIENCE" "${inside[@]}" xrandr --output $OUTPUT --mode "$1"
}

xorg_uses_virgl()
{
	logged xorg 'glamor X acceleration enabled on virgl'
}

sway_start()
{
	start_sway "xwayland disable" "swaybg_command -"
}

sway_start_x11()
{
	start_sway_with_x11
}

sway_set_mode()
{
	timeout "$PATIENCE" swaymsg -q output $OUTPUT mode "$1"
}

sway_uses_virgl()
{
	logged sway 'GL renderer: virgl'
}

weston_start()
{
	[ -p "$LOGS/mode" ] || mkfifo "$LOGS/mode" || return
	cp build/desktops/weston-mode.so /tmp
	WESTON_MODE_FIFO=$LOGS/mode start weston "${inside[@]}" weston --backend=drm --shell=kiosk \
		--no-config --continue-without-input --idle-time=0 --socket=$WAYLAND_SOCKET_NAME \
		--modules=/tmp/weston-mode.so
	await_wayland weston
}

weston_set_mode()
{
	echo "$1" 1<>"$LOGS/mode"
}

weston_uses_virgl()
{
	logged weston 'GL renderer: virgl'
}
