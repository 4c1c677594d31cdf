#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 120
# ci: 7.3
# slow: 6.12 7.3
#
# Real S3 and hibernation, on QEMU's devices and on the reference host. A desktop
# that draws with the GPU survives them, or they are refused.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "$0")/../clients/guest/suite.sh"

TEST=build/igt-tests/neptune_suspend
CURE='pcie-root-port with x-pcie-pm-no-soft-reset=true'

# boot DEVICE 'TEST...' OPTION...: a test is a function below, or a subtest of $TEST.
boot()
{
	local name names=()

	for name in $2; do
		! wanted "$1: $name" || names+=("$name")
	done
	[ ${#names[@]} = 0 ] ||
		tools/vm/run --kernel "$KERNEL" --device "$1" --sleep --memory 768M --timeout 400 \
			"${@:3}" -- "$0" '' "${names[@]}"
}

if ! in_guest; then
	[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || exit
	status=0
	# A 3D device that nobody uses hibernates wherever the in-tree driver lets it.
	plain_disk=doubtful-disk
	[[ $KERNEL != *6.12 ]] || plain_disk=disk
	boot ref "mem-refused disk-refused after-refusal mem disk unknown-host ${plain_disk#disk}
		late-context" || status=1
	boot gl 'pause desktop_survives_suspend desktop_refuses_hibernation still-picture' \
		--no-soft-reset --resolution $SMALL_SCREEN || status=1
	[ -z "${NEPTUNE_CI:-}" ] || exit $status

	boot 2d 'mem disk' || status=1
	boot gl "desktop_refuses_suspend mem $plain_disk desktop_starts" --resolution 640x480 ||
		status=1
	exit $status
fi

desktop_starts()
{
	start_sway "xwayland disable" && desktop_draws 102030 &&
		logged sway 'GL renderer: virgl'
}

# desktop_draws RRGGBB
desktop_draws()
{
	swaymsg -q "output * bg #$1 solid_color" && await sway pixel_is 2 2 "$1"
}

# refuses mem|disk ADVICE
refuses()
{
	desktop_starts && ! vmctl sleep "$1" && dmesg | grep "refused: .*$2" &&
		desktop_draws 405060
}

desktop_refuses_suspend()
{
	refuses mem "sway; .*$CURE"
}

desktop_refuses_hibernation()
{
	refuses disk 'suspend instead'
}

centre_is_not()
{
	[ "$(vmctl pixel 160 120)" != "$1" ]
}

cube_goes_on()
{
	local before

	await vkcube pixel_is 2 2 $VKCUBE_BACKGROUND && before=$(vmctl pixel 160 120) &&
		await vkcube centre_is_not "$before" && await vkcube pixel_is 2 2 $VKCUBE_BACKGROUND
}

# Venus has its command ring mapped in the host memory window.
desktop_survives_suspend()
{
	desktop_starts && start vkcube vkcube --wsi wayland && cube_goes_on &&
		logged vkcube 'Selected GPU.*Venus' || return
	vmctl sleep mem && dmesg | grep 'Waking up from system sleep state S3' &&
		cube_goes_on && stop vkcube && desktop_draws 708090 &&
		grep -x 'resets 0' /sys/kernel/debug/dri/0/counters
}

PATIENCE=120
[ "$NEPTUNE_DEVICE" != gl ] || open_session || exit
for name in "${@:2}"; do
	if [ "$(type -t "$name")" = function ]; then
		client_check "$NEPTUNE_DEVICE: $name" "$name"
	else
		check "$NEPTUNE_DEVICE: $name" $TEST --run-subtest "$name"
	fi
done
