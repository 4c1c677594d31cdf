# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
#
# Drives tests/clients/compositor on the reference host. Needs session.sh.

LINEAR=0x0000000000000000
# The host's default list, best first.
LAYOUT_NAMES=(afbc intel-ccs intel-4 intel-y intel-x apple-tiled linear)
declare -A LAYOUTS=(
	[afbc]=0x0800000000000341
	[intel-ccs]=0x0100000000000006
	[intel-4]=0x0100000000000009
	[intel-y]=0x0100000000000002
	[intel-x]=0x0100000000000001
	[apple-tiled]=0x0c00000000000001
	[linear]=$LINEAR
)
# enum testdev_picture
GRADIENT=0 DESKTOP=2 NOISE=3

# ask ARRAY REQUEST...: put the fields of the host's answer in an associative array.
ask()
{
	local -n fields=$1
	local answer field

	answer=$("$HOSTCTL" "${@:2}") || return
	for field in $answer; do
		fields["${field%%=*}"]=${field#*=}
	done
}

run_compositor()
{
	WLR_BACKENDS=drm exec "$BIN/compositor" "$BIN/producer" <"$LOGS/requests" >"$LOGS/answers"
}

# Afterwards, $offers has the modifiers that wlroots lists.
start_compositor()
{
	local word modifier

	mkfifo "$LOGS"/{requests,answers}
	start compositor run_compositor
	exec {requests}>"$LOGS/requests" {answers}<"$LOGS/answers"
	offers=()
	while read -r -t "$PATIENCE" -u "$answers" word modifier _ && [ "$word" = offer ]; do
		offers+=("$modifier")
	done
	[ "$word" = ready ] || ! cat "$LOGS/compositor" >&2
}

# The compositor exits at the end of its input.
finish_compositor()
{
	exec {requests}>&- {answers}<&-
	wait "${running[compositor]}" && unset "running[compositor]"
}

# put_on_screen PICTURE MODIFIER|any: sets $modifier, $resource, $planes and $bytes.
put_on_screen()
{
	echo "$1 $2" >&"$requests"
	read -r -t "$PATIENCE" -u "$answers" _ modifier resource planes bytes ||
		! tail "$LOGS/compositor" >&2
}
