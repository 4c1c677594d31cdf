# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# The two Debian systems of tests/libvirt/run. Neither sees the checkout or the cache.

WORK=$CACHE/libvirt
HOST=$WORK/host
GUEST=$WORK/guest
LOG=$WORK/setup.log
IMAGES=/var/lib/libvirt/images
TEST_GPU=/usr/lib/test-gpu

HOST_PACKAGES=(systemd-sysv udev dbus apparmor libvirt-daemon-system libvirt-clients
	       qemu-system-{x86,arm,gui,modules-spice} qemu-block-extra virt-viewer xvfb
	       libgl1-mesa-dri mesa-vulkan-drivers vulkan-tools)
# Wine only recommends libxi6, but with a pointer and without that, a fullscreen program spins.
GUEST_PACKAGES=(systemd-sysv udev sudo initramfs-tools linux-image-amd64 seatd sway swaybg
		xwayland libgl1-mesa-dri mesa-vulkan-drivers wine wine64 dxvk dxvk-wine64 libxi6)

# inside ROOT CMD... A chroot would not hold libvirt: it enters QEMU's mount namespace, at
# the root of that, and makes device nodes there.
inside()
{
	# shellcheck disable=SC2016
	env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin HOME=/root LANG=C.UTF-8 DISPLAY=:0 \
		DEBIAN_FRONTEND=noninteractive LIBVIRT_DEFAULT_URI=qemu:///system unshare --mount \
		sh -ec 'cd "$0"; pivot_root . mnt; umount -l mnt; cd /root; exec "$@"' "$@"
}

# quietly CMD...
quietly()
{
	"$@" >"$WORK/last.log" 2>&1 || { tail -n 30 "$WORK/last.log"; false; }
}

# Without the machine's cgroups and securityfs, libvirt and AppArmor leave its kernel alone.
# The render node and udmabuf are /dev/null, which is where the test GPU expects them.
mount_system()
{
	local node

	mount --bind "$1" "$1" && mount -t proc proc "$1/proc" &&
		mount --bind -o ro /sys "$1/sys" && mount -t tmpfs -o mode=755 run "$1/run" &&
		mount -t tmpfs -o mode=755 dev "$1/dev" || return
	mkdir "$1"/dev/{dri,pts} "$1/run/lock" && mkdir -m 1777 "$1/dev/shm"
	mount -t devpts -o ptmxmode=666 pts "$1/dev/pts"
	cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} "$1/dev"
	ln -s pts/ptmx "$1/dev/ptmx"
	for node in dri/renderD128 udmabuf; do
		cp -a /dev/null "$1/dev/$node"
	done
}

# make_system ROOT PACKAGE...
make_system()
{
	ROOT=$1 bootstrap "$SUITE-backports" &&
		cp -L --remove-destination /etc/{resolv.conf,hosts} "$1/etc" && mount_system "$1" || return
	# Few modules make depmod and the initramfs quick.
	printf 'path-exclude=/usr/lib/modules/*/kernel/%s/*\n' sound net drivers/{net,gpu/drm/amd} \
		>"$1/etc/dpkg/dpkg.cfg.d/test"
	mkdir -p "$1"/etc/initramfs-tools/{conf.d,modules.d} "$1/usr/share/initramfs-tools/modules.d"
	printf '%s\n' MODULES=list COMPRESS=gzip COMPRESSLEVEL=1 RESUME=none FSTYPE=ext4 \
		>"$1/etc/initramfs-tools/conf.d/test"
	printf '%s\n' virtio_{pci,blk,gpu} ext4 >"$1/usr/share/initramfs-tools/modules.d/test"

	quietly inside "$1" apt-get update && quietly inside "$1" apt-get -y install "${@:2}" &&
		inside "$1" apt-get clean || return
	# From here on, apt has the defaults of a user's, and says yes.
	sed -i 's/^APT::Install-Recommends.*/APT::Get::Assume-Yes "true";/' \
		"$1/etc/apt/apt.conf.d/90rig"

	# A shell on the second serial port takes the test's orders.
	cat >"$1/etc/systemd/system/orders.service" <<-END
		[Unit]
		After=libvirtd.service seatd.service
		[Service]
		Environment=HOME=/root
		ExecStart=sh -c 'exec <>/dev/ttyS1 >&0 2>&0; stty raw -echo; echo ready; cat | bash'
		[Install]
		WantedBy=multi-user.target
	END
	quietly inside "$1" systemctl enable orders.service
}

# The test GPU needs the backport of Mesa: on llvmpipe 25.0, the viewer's picture stays black.
make_host()
{
	make_system "$HOST" "${HOST_PACKAGES[@]}" &&
		quietly inside "$HOST" apt-get install -t "$SUITE-backports" libgl1-mesa-dri \
			libegl-mesa0 libglx-mesa0 libgbm1 mesa-vulkan-drivers &&
		install -D -m 755 -t "$HOST$TEST_GPU" build/udmabuf-stand-in/udmabuf-stand-in.so \
			build/tiling-gpu/{egl.so,vulkan.so,vulkan.json}
}

make_guest()
{
	make_system "$GUEST" "${GUEST_PACKAGES[@]}" &&
		install -t "$GUEST/root" build/clients/{keep-desktop,triangle}.exe \
			tests/libvirt/desktop &&
		tools/vm/in-root sh -c "build/clients/picture draw $SIZE card:0 | pnmtopng" \
			>"$GUEST/root/card.png" &&
		quietly inside "$GUEST" ./desktop prepare &&
		cp -L "$GUEST"/{vmlinuz,initrd.img} "$WORK"
}

# make_disk ROOT FILE, less what takes long to copy and is of no use in a boot.
make_disk()
(
	bare=$WORK/bare
	mkdir -p "$bare"
	mount --bind "$1" "$bare" || exit
	trap 'umount -R "$bare"' EXIT
	for dir in usr/{src,include,lib/gcc,libexec/gcc,share/doc} var/{cache,lib/apt} root/build \
		"${IMAGES#/}"; do
		[ ! -d "$bare/$dir" ] || mount -t tmpfs -o mode=755 none "$bare/$dir"
	done
	rm -f "$2"
	mkfs.ext4 -q -O ^has_journal -d "$bare" "$2" 6G >/dev/null
)

# readme ROOT REGEX: run the line of the README's commands that matches.
readme()
{
	local command

	command=$(sed -nE "s/^    (sudo )?($2)$/\2/p" README.md | sed s/NAME-OF-THE-VM/desktop/)
	[ -n "$command" ] || { echo "README.md has no command like \"$2\""; return 1; }
	echo "\$ $command"
	quietly inside "$1" sh -c "$command" <<<y
}

# install_on ROOT PACKAGE
install_on()
{
	mkdir -p "$1/root/build" && rm -rf "$1/root/build/packages" &&
		cp -r build/packages "$1/root/build" && readme "$1" "apt install .* $2"
}
