#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 300
# qemu: 7.3
#
# Each of QEMU's displays shows the right pixels, as its viewer puts them on an X server.
# QEMU has libvirt's sandbox on, and the GPU is tests/tiling-gpu.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/../qemu/suite.sh"

DISPLAYS=(sdl gtk gtk-wayland spice vnc dbus)
VIEWERS='tigervnc-viewer virt-viewer'
SIZE=640x480
SANDBOX=on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny
GTK=gtk,gl=on,show-menubar=off,zoom-to-fit=off
CURSOR=$TOOLS/cursor.ppm
DRAWN=$TOOLS/drawn.ppm

# view COMMAND...: once QEMU listens. It maps the stand-in's dma-bufs.
view()
{
	eventually test -S "$socket" &&
		LD_PRELOAD=$PWD/build/udmabuf-stand-in/udmabuf-stand-in.so exec "$@"
}

# Starts the viewer, and sets $options for QEMU.
prepare()
{
	case $1 in
	sdl)
		options='' ;;
	gtk)
		options="-display $GTK" ;;
	gtk-wayland)
		weston --backend=x11 --renderer=pixman --width=800 --height=700 --idle-time=0 \
			--no-config --socket=wayland-0 &
		eventually test -S "$XDG_RUNTIME_DIR/wayland-0" || return
		export GDK_BACKEND=wayland
		options="-display $GTK" ;;
	spice)
		view remote-viewer "spice+unix://$socket" &
		options="-display none -spice unix=on,addr=$socket,disable-ticketing=on,gl=on"
		options+=,rendernode=/dev/null ;;
	vnc)
		view xtigervncviewer -AutoSelect=0 -NoJPEG -RemoteResize=0 -MenuKey= "$socket" &
		options="-display egl-headless,rendernode=/dev/null -vnc unix:$socket" ;;
	dbus)
		socket=${DBUS_SESSION_BUS_ADDRESS#*path=} socket=${socket%%,*}
		NEPTUNE_PICTURE=$DRAWN NEPTUNE_CURSOR=$CURSOR view $TOOLS/listener &
		options="-display dbus,gl=on,rendernode=/dev/null" ;;
	esac >"$TOOLS/viewer.log" 2>&1
}

run_display()
{
	local socket options

	XDG_RUNTIME_DIR=$(mktemp -d) socket=$XDG_RUNTIME_DIR/viewer
	export XDG_RUNTIME_DIR NO_AT_BRIDGE=1
	trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$XDG_RUNTIME_DIR"' EXIT
	truncate -s 0 $CURSOR $DRAWN
	[ "$1" = dbus ] || $BIN/x-cursor $CURSOR &
	prepare "$1" && run_patched --gpu tiling --resolution $SIZE --display \
		--kernel-args "ui=$1" --qemu-args "$options -sandbox $SANDBOX -device virtio-tablet-pci"
}

if [ -n "${NEPTUNE_UI:-}" ]; then
	run_display "$NEPTUNE_UI"
	exit
elif ! in_guest; then
	build_tools && tools/vm/build tests/{clients,udmabuf-stand-in} &&
		tools/vm/in-root bash -c ". integrations/lib.sh && install_packages $VIEWERS" || exit
	status=0
	for ui in "${DISPLAYS[@]}"; do
		[[ $PATTERN != *:* ]] || [ "${PATTERN%%:*}" = "$ui" ] || continue
		tools/vm/in-root env NEPTUNE_UI="$ui" KERNEL="${KERNEL:-}" dbus-run-session \
			xvfb-run --auto-servernum --server-args "-screen 0 800x700x24 -noreset" \
			"$SCRIPT" "$PATTERN" || status=1
	done
	exit $status
fi

# viewer_shows SCENE
viewer_shows()
{
	if [ "$ui" = dbus ]; then
		cp $DRAWN $LOGS/screen.ppm
	else
		vmctl screenshot $LOGS/screen.ppm root
	fi && $BIN/picture view $SIZE "$1" <$LOGS/screen.ppm
}

# card_arrives WAY SHIFT
card_arrives()
{
	start card $TOOLS/show-card "$@"
	await card viewer_shows "card:$2"
}

cursor_shows()
{
	$BIN/picture check 256x256 "$1" <$CURSOR
}

spice_is_linear()
{
	advertises_only_linear && [ "$(grep -c 'SPICE passes no modifiers' $QEMU_LOG)" = 1 ]
}

ui=$(grep -oP 'ui=\K\S+' /proc/cmdline)
# With a tablet, a viewer shows the guest's cursor in place of its own.
PATIENCE=60; modprobe virtio_input && open_session || exit
shift=0
for way in dumb blob part offset gamma overlay tiled; do
	shift=$((shift + 20))
	# patched-dbus has the layouts for D-Bus.
	[[ $ui:$way == @(spice|dbus):tiled ]] || client_check "$ui: $way" card_arrives $way $shift
done
[ "$ui" != spice ] || check "spice: only LINEAR is listed, and QEMU says so" spice_is_linear
client_check "$ui: a redrawn buffer" buffer_follows udmabuf viewer_shows
# weston's cursor is not the X server's.
[ "$ui" = gtk-wayland ] || client_check "$ui: a cursor of 256x256" buffer_follows cursor cursor_shows
check "$ui: Venus runs in the sandbox" eval 'vulkaninfo --summary | grep "deviceName.*Venus"'
