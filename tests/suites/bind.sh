#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 80
# kernels: 7.3
# slow: 6.12
#
# On each kind of QEMU device the driver binds, shows the console, unloads, and
# does it all again. The driver is loaded by hand, to see the device before it.
# What a script can read of the in-tree driver, it can read of this one.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

if [ -z "${NEPTUNE_DEVICE:-}" ]; then
	[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || exit
	status=0
	# Without an EDID, only its PCI ids tell that the host is QEMU; on mmio, only the EDID.
	for guest in vga:edid=off mmio:edid=on gl:edid=on; do
		wanted ${guest%:*} || continue
		tools/vm/run --kernel "$KERNEL" --device ${guest%:*} --device-args ${guest#*:} \
			--driver none -- "$0" || status=1
	done
	exit $status
fi

# The console's palette, by ANSI colour number.
declare -A RGB=([1]="170 0 0" [2]="0 170 0")

framebuffers_are()
{
	cat /proc/fb
	[[ $(</proc/fb) == "0 "$1 && $(wc -l </proc/fb) = 1 ]]
}

binds()
{
	local transport=virtio-pci parent

	[ "$NEPTUNE_DEVICE" != mmio ] || transport=virtio-mmio
	vmctl bind neptune || return
	parent=$(realpath /sys/bus/virtio/drivers/neptune/virtio*/../driver)
	[ "${parent##*/}" = $transport ] && [ -d "$parent" ] &&
		compgen -G '/dev/dri/card*' && compgen -G '/dev/dri/renderD*'
}

screen_is()
{
	vmctl screenshot /tmp/screen.ppm &&
		[ "$(ppmhist -noheader /tmp/screen.ppm | awk '{ print $1, $2, $3; exit }')" = "$1" ]
}

# Clear the console to a colour, and wait for the host to show it.
console_shows()
{
	printf '\e[4%sm\e[2J' "$1" >/dev/tty1
	eventually screen_is "${RGB[$1]}"
}

unloads()
{
	rmmod neptune && [ -z "$(vmctl driver)" ] && ! compgen -G '/dev/dri/card*'
}

# describe DRIVER: bind it, and print what it logs and has in debugfs and sysfs.
describe()
{
	local debug=/sys/kernel/debug/dri/0

	dmesg --clear && vmctl bind "$1" || return
	# 6.12 knows no blob alignment.
	dmesg --notime | grep -F '[drm] ' | sed 's/ [-+]blob_alignment$//'
	# On mmio, the in-tree driver prints a size of -1 for a window that is not there.
	grep -hv '+0xffffffffffffffff$' $debug/{name,virtio-gpu-features} /proc/fb
	tail -n 1 $debug/virtio-gpu-host-visible-mm
	sed 's/[0-9]\+/N/g' $debug/virtio-gpu-irq-fence
	find $debug/ /sys/class/drm/{card0,renderD128}/ "/sys/bus/virtio/drivers/$1"/virtio*/ \
		-printf '%P\n'
}

# The in-tree driver comes last, because it warns when it is unloaded.
lacks_nothing()
{
	rmmod neptune && describe neptune >/tmp/ours && describe virtio_gpu >/tmp/theirs &&
		grep 'features: [-+]virgl' /tmp/theirs && ! grep -vxFf /tmp/ours /tmp/theirs
}

device=$NEPTUNE_DEVICE
[ "$device" != vga ] || check "vga: starts with the firmware's framebuffer" framebuffers_are 'VESA*'
check "$device: binds" binds
check "$device: is recognised as QEMU" build/igt-tests/neptune_query --run-subtest host-qemu
check "$device: has the only framebuffer" framebuffers_are '*drmfb'
check "$device: shows the console" console_shows 1
check "$device: unloads" unloads
check "$device: binds again" binds
check "$device: shows the console again" console_shows 2
check "$device: has the log lines and files of the in-tree driver" lacks_nothing
