# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the scripts that make a Debian root.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# The Debian archive that this machine's apt uses.
mirror()
{
	if [ -n "${NEPTUNE_MIRROR:-}" ]; then
		echo "$NEPTUNE_MIRROR"
		return
	fi
	cat /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources} \
	    /etc/apt/mirrors/*.list 2>/dev/null | sed 's/#.*//' | tr -s ' \t' '\n' |
		grep -E '^https?://.*/debian/?$' | sed -n 1p
}

# Log everything to $LOG, and show every 25th step.
progress()
{
	local line steps=0

	while IFS= read -r line; do
		echo "$line" >&3
		case $line in
		E:*) echo "  $line" ;;
		I:* | Get:* | Unpacking* | Setting\ up*)
			((steps++ % 25)) || echo "  [$SECONDS s] ${line:0:90}" ;;
		esac
	done >&2 3>>"$LOG"
}

# bootstrap SUITE...: make $ROOT a minimal Debian, whose apt also knows those suites.
bootstrap()
{
	local url proxy=

	need debootstrap debootstrap
	url=$(mirror) || true
	[ -n "$url" ] || die "no Debian mirror in apt's sources: set NEPTUNE_MIRROR to one"
	eval "$(apt-config shell proxy Acquire::http::Proxy)"

	rm -rf --one-file-system "$ROOT"
	# As in a container, make no device nodes: a user namespace cannot.
	container=lxc http_proxy=${proxy:-${http_proxy:-}} PATH=$PATH:/usr/sbin:/sbin \
		unshare --mount debootstrap --variant=minbase --include=ca-certificates \
		"$SUITE" "$ROOT" "$url" 2>&1 | progress

	printf "deb $url %s main\n" "$SUITE" "$@" >"$ROOT/etc/apt/sources.list"
	{
		apt-config dump | grep -E '^Acquire::(Check-|Retries|Force|https?::)' || true
		echo 'Acquire::Languages "none";'
		echo 'APT::Install-Recommends "false";'
	} >"$ROOT/etc/apt/apt.conf.d/90rig"
	printf '%s\n' force-unsafe-io 'path-exclude=/usr/share/locale/*' \
		>"$ROOT/etc/dpkg/dpkg.cfg.d/rig"
	printf '#!/bin/sh\nexit 101\n' >"$ROOT/usr/sbin/policy-rc.d"
	chmod +x "$ROOT/usr/sbin/policy-rc.d"
}
