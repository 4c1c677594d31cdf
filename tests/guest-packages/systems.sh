# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The Debian systems that tests/guest-packages/run starts from. They are made once.

STOCK=$CACHE/guest-packages/stock
# Steam's runtimes are older releases of Debian too, with a Mesa of their own.
RUNTIME_SUITE=bookworm
RUNTIME_PACKAGES=(vulkan-tools {mesa-utils-bin,libgl1-mesa-dri,libvulkan1}:{amd64,i386})
STOCK_PACKAGES=("${RUNTIME_PACKAGES[@]}" mesa-vulkan-drivers:{amd64,i386} linux-image-amd64
		sway xwayland mutter xserver-xorg-core bubblewrap jq
		wine {wine32,dxvk-wine32,libxi6,libxrandr2}:i386 gcc-mingw-w64-i686-win32 make)

in_root()
{
	NEPTUNE_ROOT=$ROOT DEBIAN_FRONTEND=noninteractive tools/vm/enter "$@"
}

# make_debian PACKAGE...: in $ROOT, with a 32-bit vulkaninfo beside the 64-bit one.
make_debian()
{
	mkdir -p "$ROOT"
	bootstrap "$SUITE-updates"
	cp -L --remove-destination /etc/resolv.conf /etc/hosts "$ROOT/etc/"
	# shellcheck disable=SC2016
	in_root sh -ec 'dpkg --add-architecture i386
		apt-get update
		apt-get install -y "$@"
		cd /var/cache/apt/archives
		apt-get download vulkan-tools:i386
		dpkg-deb --fsys-tarfile vulkan-tools_*_i386.deb |
			tar -xO ./usr/bin/vulkaninfo >/usr/bin/vulkaninfo.i386-linux-gnu
		chmod +x /usr/bin/vulkaninfo.i386-linux-gnu
		ln -s vulkaninfo /usr/bin/vulkaninfo.x86_64-linux-gnu
		apt-get clean' - "$@" 2>&1 | progress
}

make_stock_system()
{
	! grep -qsxF "${STOCK_PACKAGES[*]}" "$STOCK/.ready" || return 0
	say "installing Debian $SUITE with desktops and Wine in $STOCK (once)"
	ROOT=$STOCK make_debian "${STOCK_PACKAGES[@]}" &&
		ROOT=$STOCK/opt/runtime SUITE=$RUNTIME_SUITE make_debian "${RUNTIME_PACKAGES[@]}" &&
		echo "${STOCK_PACKAGES[*]}" >"$STOCK/.ready"
}
