# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# What tools/packaging/install has to do, or to say, differently on each distribution.

# os_release VARIABLE
os_release()
{
	sed -n "s/^$1=//p" /etc/os-release 2>/dev/null | tr -d \"\'
}

# By name, since each of them also ships the others' package managers.
find_family()
{
	for id in $(os_release ID) $(os_release ID_LIKE); do
		case $id in
		debian | ubuntu) echo debian; return ;;
		fedora | rhel | centos) echo fedora; return ;;
		*suse* | sles) echo suse; return ;;
		arch) echo arch; return ;;
		esac
	done
	echo other
}

FAMILY=${NEPTUNE_DISTRO:-$(find_family)}

has()
{
	command -v "$1" >/dev/null
}

# install_hint PACKAGE...
install_hint()
{
	case $FAMILY in
	debian) echo "sudo apt-get install $*" ;;
	fedora) echo "sudo dnf install $*" ;;
	suse) echo "sudo zypper install $*" ;;
	arch) echo "sudo pacman -S $*" ;;
	*) echo "install your distribution's packages for $*" ;;
	esac
}

compiler_packages()
{
	case $FAMILY in
	debian) echo gcc libc6-dev ;;
	*) echo gcc ;;
	esac
}

libdrm_package()
{
	case $FAMILY in
	debian) echo libdrm-dev ;;
	fedora | suse) echo libdrm-devel ;;
	*) echo libdrm ;;
	esac
}

# headers_package RELEASE
headers_package()
{
	case $FAMILY in
	fedora) echo "kernel-devel-$1" ;;
	suse) echo "kernel-${1##*-}-devel" ;;
	arch) echo "$(cat "/lib/modules/$1/pkgbase" 2>/dev/null || echo linux)-headers" ;;
	*) echo "linux-headers-$1" ;;
	esac
}

# Ubuntu 22.04's HWE kernel is too old as well.
newer_kernel_hint()
{
	case $FAMILY:$(os_release UBUNTU_CODENAME):$(os_release VERSION_CODENAME) in
	debian:noble:*) install_hint linux-generic-hwe-24.04 ;;
	debian:?*:*) echo "upgrade to Ubuntu 24.04 with its HWE kernel, or to a later release" ;;
	debian::bookworm)
		install_hint -t bookworm-backports "linux-image-$(dpkg --print-architecture)" \
			"linux-headers-$(dpkg --print-architecture)" ;;
	arch:*) echo "sudo pacman -Syu" ;;
	*) echo "upgrade to a release of your distribution that has one" ;;
	esac
}

# Prints how to remove the package, and fails if it is not installed.
package_removal_hint()
{
	case $FAMILY in
	debian)
		[ "$(dpkg-query -W -f '${db:Status-Status}' neptune-dkms)" = installed ] &&
			echo "sudo apt-get purge neptune-dkms" ;;
	fedora) rpm --quiet -q neptune-dkms && echo "sudo dnf remove neptune-dkms" ;;
	suse) rpm --quiet -q neptune-dkms && echo "sudo zypper remove neptune-dkms" ;;
	arch) pacman -Q neptune-dkms >/dev/null && echo "sudo pacman -R neptune-dkms" ;;
	*) false ;;
	esac 2>/dev/null
}

# The certificate of the key that DKMS signs with.
signing_key()
{
	if [ -n "$(os_release UBUNTU_CODENAME)" ]; then
		echo /var/lib/shim-signed/mok/MOK.der
	else
		echo /var/lib/dkms/mok.pub
	fi
}

# Every kernel's, since any of them may hold an earlier build of the module.
update_initramfs()
{
	if has update-initramfs; then
		update-initramfs -u -k all
	elif has mkinitcpio; then
		mkinitcpio -P
	elif has dracut; then
		dracut --regenerate-all --force
	else
		echo "neptune: found no initramfs tool; if there is an initramfs, make it anew" >&2
	fi
}
