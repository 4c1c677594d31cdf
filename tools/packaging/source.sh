# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# Make the tree of a Debian source package from a part. A part is a directory with
# debian/, less the changelog and the Maintainer field, and a file part.sh, which sets:
#
#   ARCHITECTURES  those to build for
#   FILES          what the build needs of the checkout
#   UPSTREAM       optional: the source package in Debian's backports whose tarball is
#                  the tree. FILES are then below debian/neptune/, and else at the top.
#   PATCHES        optional: those to apply to UPSTREAM, in order
#   BACKPORTS      optional: if 1, the Build-Depends come from Debian's backports

# shellcheck source=tools/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

PARTS_DIR=$TOP/tools/packaging/parts

say()
{
	echo "packages: $*" >&2
}

# load_part NAME
load_part()
{
	UPSTREAM='' PATCHES=() BACKPORTS='' part_dir=$PARTS_DIR/$1
	cd "$TOP" || exit
	# shellcheck source=tools/packaging/parts/driver/part.sh
	. "$part_dir/part.sh"
}

# A machine that only builds has no git user; the last commit has an author.
git_identity()
{
	git -C "$TOP" config "user.$1" 2>/dev/null ||
		git -C "$TOP" log -1 --format="$2" 2>/dev/null || true
}

find_maintainer()
{
	export DEBFULLNAME=${DEBFULLNAME:-$(git_identity name %an)}
	export DEBEMAIL=${DEBEMAIL:-$(git_identity email %ae)}
	[[ -n $DEBFULLNAME && -n $DEBEMAIL ]] ||
		die "a package needs a maintainer: set DEBFULLNAME and DEBEMAIL"
}

release_version()
{
	sed -n 's/^PACKAGE_VERSION="\(.*\)"$/\1/p' "$TOP/dkms.conf"
}

# apt takes a new build of the same release only if its version is higher.
build_number()
{
	date -u -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}" +%Y%m%d%H%M%S
}

# stage_files TREE, without what "make" leaves among the driver's sources.
stage_files()
{
	local files=$1${UPSTREAM:+/debian/neptune}

	mkdir -p "$files" "$1/debian/source"
	tar -c --exclude={'*.o','*.ko','*.mod','*.mod.c','.*',modules.order,Module.symvers} \
		--mode=go=u-w "${FILES[@]}" | tar -x -C "$files" --no-same-owner
	cp -r "$part_dir/debian" "$1"
	echo "3.0 ($([ -n "$UPSTREAM" ] && echo quilt || echo native))" >"$1/debian/source/format"
	[ ${#PATCHES[@]} != 0 ] || return 0
	install -D -m 644 -t "$1/debian/patches" "${PATCHES[@]}"
	printf '%s\n' "${PATCHES[@]##*/}" >"$1/debian/patches/series"
}

checksum_tree()
{
	(cd "$1" && find . -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum)
}

# sign_tree TREE VERSION
sign_tree()
{
	local control=$1/debian/control maintainer="$DEBFULLNAME <$DEBEMAIL>"

	sed -i '/^Source:/r /dev/stdin' "$control" <<<"Maintainer: $maintainer"
	cat >"$1/debian/changelog" <<-END
	$(sed -n 's/^Source: //p' "$control") ($2) unstable; urgency=medium

	  * Built from the Neptune project's tree, whose CHANGELOG.md lists the changes.

	 -- $maintainer  $(date -uR -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")
	END
}
