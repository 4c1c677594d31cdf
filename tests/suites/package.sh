#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 65
#
# The Debian package, staged installs, and installs that must fail. "make
# check-install" installs for real.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/vm/lib.sh
. tools/vm/lib.sh
inside_root || exec tools/vm/in-root tests/suites/package.sh "$@"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A checkout without history has no one to name as the maintainer.
git log -1 >/dev/null 2>&1 || export DEBFULLNAME='Test build' DEBEMAIL=test@example.org
package=$(make -s deb) && dpkg-deb -x "$package" "$scratch/deb" || exit

header_compiles()
{
	# shellcheck disable=SC2046
	echo 'int query = DRM_IOCTL_NEPTUNE_DEV_QUERY & 1;' |
		cc -fsyntax-only -Wall -Werror -I"$scratch/deb/usr/include" -xc - \
			$(pkg-config --cflags libdrm) -include drm/neptune_drm.h
}

has_whole_source()
{
	local dir

	for dir in drivers include uapi; do
		diff -r -x tests -x Kconfig -x '.*' -x '*.*o' -x '*.o' -x '*.mod*' -x '[Mm]odule*' \
			"$dir" "$scratch"/deb/usr/src/neptune-*/"$dir" || return
	done
}

staged_install_is_undone()
{
	export DESTDIR=$scratch/staged

	make -s install && "$DESTDIR/usr/local/bin/neptune-info" --help &&
		[ -e "$DESTDIR/etc/modprobe.d/neptune-first.conf" ] &&
		make -s uninstall && ! find "$DESTDIR" ! -type d | grep .
}

# stages_for DISTRO FILE...: of the distributions' own files, it gets just these.
stages_for()
{
	export DESTDIR=$scratch/$1 NEPTUNE_DISTRO=$1

	make -s install && diff <(printf '%s\n' "${@:2}") \
		<(find "$DESTDIR" -type f -printf '%P\n' | grep -oE 'kernel/postinst|dracut|mkinitcpio' |
		  sort -u)
}

# DKMS's own command, on the source that the package has.
build_packaged_module()
(
	# shellcheck disable=SC2034
	kernel_source_dir=$(kernel_dir "${STOCK_KERNELS[-1]}") dkms_tree=$scratch/dkms
	# shellcheck source=/dev/null
	. "$scratch"/deb/usr/src/neptune-*/dkms.conf
	mkdir -p "$dkms_tree/neptune/$PACKAGE_VERSION"
	cp -r "$scratch"/deb/usr/src/neptune-* "$dkms_tree/neptune/$PACKAGE_VERSION/build"
	${MAKE[0]} -s -j"$(nproc)" CONFIG_DEBUG_INFO_BTF_MODULES= &&
		find "$dkms_tree" -name neptune.ko -exec cp {} "$scratch" \;
)

versions_agree()
{
	local versions

	versions=$(
		sed -n '0,/^## /s///p' CHANGELOG.md
		dpkg-deb -f "$package" Version
		sed -n 's/^PACKAGE_VERSION="\(.*\)"$/\1/p' "$scratch"/deb/usr/src/neptune-*/dkms.conf
		modinfo -F version "$scratch/neptune.ko"
		"$scratch/deb/usr/bin/neptune-info" --version | sed 's/^neptune-info //'
		# shellcheck disable=SC2016
		startdir=$PWD/tools/packaging/arch bash -c '. "$startdir/PKGBUILD"; echo "$pkgver"'
	)
	uniq -c <<<"$versions" | tee /dev/stderr | grep -qE '^ *6 [0-9]+\.[0-9]+\.[0-9]+$'
}

previous_release_is_found()
{
	tests/packaging/previous-release | tar -xO release/dkms.conf |
		grep -Fx "PACKAGE_VERSION=\"$(sed -n 's/^## //p' CHANGELOG.md | sed -n 2p)\""
}

has_no_test_hooks()
{
	strip --strip-debug "$scratch/neptune.ko" && grep -aq lost_interrupts "$scratch/neptune.ko" &&
		! grep -aq hold_window "$scratch/neptune.ko"
}

check "lintian is content" lintian --allow-root --display-info --fail-on error,warning,info "$package"
check "the package's header compiles" header_compiles
check "the package has the module's source" has_whole_source
check "uninstall removes what a staged install copied" staged_install_is_undone
check "Debian gets the kernel hook" stages_for debian dracut kernel/postinst
check "Fedora gets none" stages_for fedora dracut
check "Arch gets a setting for mkinitcpio" stages_for arch dracut mkinitcpio
if [ "$(git rev-parse --is-shallow-repository 2>/dev/null)" = false ]; then
	check "the changelog leads to the previous release" previous_release_is_found
else
	echo "ok the changelog leads to the previous release # SKIP the checkout has no history"
fi
check "module: builds from the package's source" build_packaged_module
check "module: it, the packages, neptune-info and the changelog have one version" versions_agree
check "module: has no test hooks" has_no_test_hooks
tests/packaging/refusals "$PATTERN"
