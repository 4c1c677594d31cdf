# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# For the scripts that build Debian's source of another project with our code in
# it. They run in the rig's root.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tools/vm/lib.sh"

MESA_PACKAGES=(meson ninja-build python3-mako python3-packaging python3-yaml libexpat1-dev)
# What leaves everything out that is not asked for.
MESA_OPTIONS=(--buildtype release --wrap-mode nodownload --auto-features disabled
	      -Dgallium-drivers= -Dopengl=false -Dglx=disabled -Dexpat=enabled)

# install_packages PACKAGE...
install_packages()
(
	[ "$(dpkg-query -Wf '${Status}\n' "$@" 2>/dev/null | grep -c ' installed$')" != $# ] || exit 0
	lock root
	say "installing packages to build with"
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-upgrade -t "$SUITE-backports" "$@" \
		>/dev/null
	apt-get clean
)

# fetch_source PACKAGE DIRECTORY: that of the backport, which the rig has installed.
fetch_source()
(
	work=$2.new
	apt=(apt-get -qq -o APT::Sandbox::User=root -o Dir::Cache="$work"
	     -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::State::lists="$work/lists")

	[ ! -d "$2" ] || exit 0
	say "fetching Debian's source of $1"
	rm -rf "$work"
	mkdir -p "$work/lists/partial"
	cd "$work" || exit
	sed -n "/ $SUITE-backports /s/^deb /deb-src /p" /etc/apt/sources.list >sources.list
	"${apt[@]}" update
	"${apt[@]}" source "$1" >/dev/null
	mv "$1"-*/ "$2"
	rm -rf "$work"
)

# apply_patches DIRECTORY PATCH...: they are taken off again only if they have
# changed, which spares a rebuild.
apply_patches()
{
	local applied=$1/.neptune.patch

	# It has the last patch first, as they come off.
	printf '%s\0' "${@:2}" | tac -s '' | xargs -0 cat >"$applied.new"
	! cmp -s "$applied.new" "$applied" || return 0
	[ ! -e "$applied" ] || patch -d "$1" -s -p1 --reverse <"$applied"
	rm -f "$applied"
	cat "${@:2}" | patch -d "$1" -s -p1 --dry-run ||
		die "the patches do not fit version $(<"$1/VERSION")"
	cat "${@:2}" | patch -d "$1" -s -p1
	mv "$applied.new" "$applied"
}

# configure DIRECTORY CMD...: run CMD in a new build directory, unless it made this one.
configure()
{
	! grep -qsxF -- "${*:2}" "$1/.command" || return 0
	say "configuring $1"
	rm -rf "$1"
	mkdir -p "$1"
	env -C "$1" "${@:2}" >"$1.log" 2>&1 || die "configuring failed: see $1.log"
	echo "${*:2}" >"$1/.command"
}

# compile DIRECTORY TARGET...: show every 100th step.
compile()
{
	NINJA_STATUS='%f of %t: ' ninja -C "$1" -j"$(nproc)" "${@:2}" |
		awk -W interactive '/^[0-9]+ of / ? $1 && $1 % 100 == 0 : !/^ninja: / { print "  " $0 }'
}
