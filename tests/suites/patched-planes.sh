#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 80
# alone: yes
# qemu: 7.3
#
# Unmodified compositors use the patched QEMU's overlay and gamma.

# shellcheck source=tests/desktops/suite.sh
. "$(dirname "$0")/../desktops/suite.sh"
# shellcheck source=tests/clients/guest/zero-copy.sh
. tests/clients/guest/zero-copy.sh

WINDOW=200x160
VKMARK_BACKGROUND=333333

if ! in_guest; then
	boot gl --qemu patched
	exit
fi

count()
{
	grep -c "virtio_gpu_$1" $QEMU_LOG
}

reaches()
{
	(($(count "$1") >= $2))
}

# goes_on PROGRAM EVENT
goes_on()
{
	await "$1" reaches "$2" $(($(count "$2") + TRACED_FRAMES))
}

# The window holds a cube, and with the card put back over it, that is whole.
shows_window()
{
	local width height x y

	IFS=', ' read -r _ width _ height _ x _ y < <(grep neptune_set_overlay $QEMU_LOG |
						      grep -o 'w [0-9].*' | tail -n1)
	[ "${width}x$height" = $WINDOW ] && take_screenshot || return
	pamcut "$x" "$y" "$width" "$height" $LOGS/screen.ppm |
		$BIN/picture check $WINDOW "cube:$1" &&
		$BIN/picture draw $FIRST_MODE "card:$shift" | pamcut "$x" "$y" "$width" "$height" |
		pnmpaste - "$x" "$y" $LOGS/screen.ppm | $BIN/picture check $FIRST_MODE "card:$shift"
}

# KWin takes a window off the overlay whenever it falls below 20 frames a second. So
# look for one stretch of frames in which KWin drew nothing.
overlay_ran_alone()
{
	awk -v least=$TRACED_FRAMES '
	/virtio_gpu_cmd_.*set_scanout/ { frames = 0 }
	/virtio_gpu_cmd_neptune_set_overlay/ && ++frames > most { most = frames }
	END {
		print "at most " most + 0 " frames of the overlay came without one from KWin"
		exit most < least
	}' $QEMU_LOG
}

vkmark_is_on_the_overlay()
{
	KWIN_USE_OVERLAYS=1 start_desktop && await kwin shows_card $FIRST_MODE &&
		trace on neptune_set_overlay '*set_scanout*' || return
	start vkmark vkmark --winsys wayland --size $WINDOW --present-mode fifo --run-forever \
		-b cube --pixel-format B8G8R8A8_UNORM
	await vkmark overlay_ran_alone && await vkmark shows_window $VKMARK_BACKGROUND &&
		stop vkmark && await kwin shows_card $FIRST_MODE
}

use_overlay()
{
	shift=40
	PATTERN='' client_check "$title puts vkmark on the overlay" vkmark_is_on_the_overlay
}

# After wlsunset has gone, frames reach the console as they are.
gamma_costs_a_pass_only_while_set()
{
	local passes

	vmctl monitor trace-event virtio_gpu_neptune_compose on && trace on neptune_present &&
		wlsunset_warms_the_picture && logged sway 'GL renderer: virgl' || return
	passes=$(count neptune_compose)
	start frames weston-simple-shm
	goes_on frames cmd_neptune_present && ((passes > 0 && passes == $(count neptune_compose)))
}

PATIENCE=40; open_desktop_session || exit
check_desktop kwin testing use_overlay
client_check "wlsunset's night light" gamma_costs_a_pass_only_while_set
