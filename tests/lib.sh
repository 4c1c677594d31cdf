# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What suites share, on the machine and in a guest. Sourcing this moves to the
# top of the checkout and takes the suite's argument as $PATTERN.

# shellcheck disable=SC2034
SCRIPT=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
PATTERN=${1:-}

wanted()
{
	[[ $1 =~ $PATTERN ]]
}

# check NAME CMD...: a test that passes if CMD does. CMD's output is shown as
# comments.
check()
{
	wanted "$1" || return 0
	# A last line without an end would hide the result, so "$a" ends it.
	# shellcheck disable=SC1003,SC2016
	"${@:2}" 2>&1 | stdbuf -oL sed -e 's/^/# /' -e '$a\'
	if [ "${PIPESTATUS[0]}" = 0 ]; then
		echo "ok $1"
	else
		echo "not ok $1"
	fi
}

# eventually CMD...: retry until CMD succeeds, for up to a minute.
eventually()
{
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.2
	done
}

# igt_tests LIST...: the lines of IGT test lists that match the pattern.
igt_tests()
{
	sed 's/[[:space:]]*#.*//' /dev/null "$@" | grep '^igt@' | grep -E -- "$PATTERN"
}

# run_igt DIRECTORY EXPECTED LIST... [-- OPTION...]: run the listed IGT tests of
# DIRECTORY in one guest, which tools/vm/run boots with $KERNEL and the options.
# $GUEST_HAS names what tests/guest/has must find there first.
run_igt()
{
	local directory=$1 expected=$2 lists=() tests

	shift 2
	while [ $# -gt 0 ] && [ "$1" != -- ]; do
		lists+=("$1")
		shift
	done
	mapfile -t tests < <(igt_tests "${lists[@]}")
	[ ${#tests[@]} != 0 ] || return 0
	tools/vm/run --kernel "$KERNEL" --timeout 1800 "${@:2}" -- \
		${GUEST_HAS:+tests/guest/has "$GUEST_HAS"} \
		tests/guest/igt "$directory" "$expected" "${tests[@]}"
}

# run_own_igt LIST... [-- OPTION...]: the same for the project's own tests.
run_own_igt()
{
	local list lists=()

	for list; do
		[ "$list" != -- ] || break
		lists+=("$list")
	done
	[ -n "$(igt_tests "${lists[@]}")" ] || return 0
	[ -n "${NEPTUNE_NO_BUILD:-}" ] || tools/vm/build igt-tests || return
	run_igt "${NEPTUNE_IGT_DIR:-build/igt-tests}" igt-tests/expected.txt "$@"
}
