#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 30
#
# neptune-check-host, with a guest in the place of a host: it has a render node and a real
# udmabuf, which the tests can take away. Its GPU is Mesa's software renderers.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

if [ -z "${NEPTUNE_DEVICE:-}" ]; then
	tools/vm/build tools/neptune-check-host &&
		tools/vm/run --cpus 1 --device 2d --resolution 320x240 -- "$SCRIPT" "$PATTERN"
	exit
fi

# Outside the checkout, so that any user can run it.
PROGRAM=/tmp/neptune-check-host
REPORT=/tmp/report
LIMITS=/sys/module/udmabuf/parameters
export VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.json

# reports STATUS [WORD...]: run it after those words.
reports()
{
	"${@:2}" $PROGRAM >$REPORT
	local status=$?

	cat $REPORT
	[ $status = "$1" ]
}

# says LINE [FIX]: both are regular expressions.
says()
{
	grep -E -A1 -- "^$1" $REPORT | grep -qE -- "${2:+fix: }${2:-}"
}

passes_a_good_host()
{
	reports 0 && says 'ok +dma-bufs from Vulkan' && says 'ok +sync files' &&
		says 'ok +dma-bufs .* in EGL' && says '(ok|note) +virglrenderer [0-9]+\.[0-9]' &&
		says ' +-device virtio-gpu-gl-pci,.*,blob=true,hostmem=4G,venus=true$' &&
		grep -q neptune-scanout=true $REPORT
}

names_low_limits()
{
	echo 31 >$LIMITS/size_limit_mb && echo 1024 >$LIMITS/list_limit && reports 0 &&
		says 'note .*size_limit_mb is 31' '.*udmabuf.size_limit_mb=' &&
		says 'note .*list_limit is 1024' '.*udmabuf.list_limit='
}

names_the_groups()
{
	chgrp video /dev/dri/renderD128 && chmod 660 /dev/dri/renderD128 &&
		chown root: /dev/udmabuf && chmod 600 /dev/udmabuf &&
		reports 1 setpriv --reuid nobody --regid nogroup --clear-groups &&
		says 'missing +/dev/dri/renderD128' 'sudo usermod -aG video ' &&
		says 'missing +/dev/udmabuf' 'sudo setfacl'
}

# Without udmabuf, the software renderers share nothing.
leaves_out_what_is_missing()
{
	rm /dev/udmabuf /dev/kvm /dev/dri/renderD128 && reports 1 &&
		says 'missing +/dev/udmabuf' 'sudo modprobe udmabuf' &&
		says 'missing +/dev/dri/renderD' 'install the kernel driver' &&
		says 'missing +dma-bufs from Vulkan' . && says ' +qemu-system-x86_64 -accel tcg' &&
		says ' +-device virtio-gpu-gl-pci' && ! grep -E 'blob=|venus=|neptune-scanout' $REPORT
}

does_without_drivers()
{
	reports 1 env VK_DRIVER_FILES=/none __EGL_VENDOR_LIBRARY_FILENAMES=/none &&
		says 'missing +EGL' 'sudo apt-get' && says 'missing +Vulkan' 'sudo apt-get' &&
		says ' +-device virtio-gpu-pci,'
}

install build/neptune-check-host/neptune-check-host $PROGRAM
# An emulated guest has no KVM. Only the node is looked at.
[ -e /dev/kvm ] || ln -s null /dev/kvm
check "a good host passes, and gets every option" passes_a_good_host
check "low limits of udmabuf are named" names_low_limits
check "a user learns how to get at each node" names_the_groups
check "the command line leaves out what is missing" leaves_out_what_is_missing
check "a host without EGL and Vulkan gets a plain GPU" does_without_drivers
