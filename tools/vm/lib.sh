# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
#
# Paths and helpers that the rig's scripts share.

VM_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
TOP=${VM_DIR%/tools/vm}
CACHE=${NEPTUNE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/neptune}
ROOT=${NEPTUNE_ROOT:-$CACHE/root}
QEMU_DIR=$CACHE/qemu
MESA_DIR=$CACHE/mesa
SUITE=trixie
NEXT_SUITE=forky
STOCK_KERNELS=(6.12 7.3)
ARM64_KERNELS=(arm64 arm64-16k)
ARM64_SERIES=7.3
DEBUG_SERIES=7.3
DEBUG_KERNELS=(debug debug-6.12)
RT_SERIES=7.3
ALL_KERNELS=("${STOCK_KERNELS[@]}" "${DEBUG_KERNELS[@]}" rt "${ARM64_KERNELS[@]}")

say()
{
	echo "rig: $*" >&2
}

die()
{
	say "$@"
	exit 2
}

# need COMMAND PACKAGE
need()
{
	PATH=$PATH:/usr/sbin:/sbin command -v "$1" >/dev/null ||
		die "$1 is missing: sudo apt-get install $2"
}

# Print the comment at the top of the calling script.
usage()
{
	sed -n '3,/^$/{/^# shellcheck/d;s/^# \?//p}' "$0"
}

inside_root()
{
	[ -n "${NEPTUNE_IN_ROOT:-}" ]
}

# An ordinary user becomes root in a user namespace. Packages own files under
# several ids, so the namespace needs the user's subordinate ids as well.
become_root()
{
	[ "$(id -u)" != 0 ] || return 0
	need unshare util-linux
	need newuidmap uidmap
	unshare --map-root-user --map-auto true 2>/dev/null ||
		die "cannot make a user namespace: give $(id -un) a range in" \
		    "/etc/subuid and /etc/subgid, or run this as root"
	NEPTUNE_CACHE=$CACHE exec unshare --map-root-user --map-auto "$0" "$@"
}

# Hold a lock until the calling shell, or subshell, exits.
lock()
{
	mkdir -p "$CACHE"
	exec 9>"$CACHE/$1.lock"
	flock -n 9 && return
	say "waiting for another run to finish with $1"
	flock 9
}

# The functions below run inside the root.

is_arm64()
{
	[[ $1 == arm64* ]]
}

# The disk image of the root is made again if it is older than this file.
root_has_changed()
{
	touch /.packages
}

is_debug()
{
	[[ $1 == debug* ]]
}

# kernel_release KERNEL, one of $ALL_KERNELS
kernel_release()
{
	case $1 in
	debug*) cat "$(kernel_dir "$1")/include/config/kernel.release" ;;
	rt) basename "$("$VM_DIR/unpack" image $RT_SERIES rt-amd64)" ;;
	arm64*) kernel_dir "$1" | sed 's|.*/linux-headers-||' ;;
	*) find /boot -name "vmlinuz-$1.*" -printf '%f\n' | sort -V | sed -n '$s/^vmlinuz-//p' ;;
	esac
}

# The KDIR for a kernel.
kernel_dir()
{
	case $1 in
	debug*) echo "$CACHE/$1/linux" ;;
	rt) "$VM_DIR/unpack" headers $RT_SERIES rt-amd64 ;;
	arm64*) "$VM_DIR/unpack" headers $ARM64_SERIES "$1" ;;
	*) echo "/lib/modules/$(kernel_release "$1")/build" ;;
	esac
}

# An arm64 kernel lies in $guest_root.
kernel_image()
{
	case $1 in
	debug*) echo "$(kernel_dir "$1")/arch/x86/boot/bzImage" ;;
	rt | arm64*) echo "$guest_root/lib/modules/$(kernel_release "$1")/vmlinuz" ;;
	*) echo "/boot/vmlinuz-$(kernel_release "$1")" ;;
	esac
}
