# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the suites for the patched Venus share.

# shellcheck source=tests/clients/guest/suite.sh
. "$(dirname "${BASH_SOURCE[0]}")/../clients/guest/suite.sh"

TOOLS=build/venus
COUNTS=$LOGS/counts

# run_with_venus OPTION...
run_with_venus()
{
	tools/vm/build tests/venus &&
		run_in_guest --mesa venus --device gl --resolution "$SMALL_SCREEN" "$@"
}

# used neptune|virtgpu: the program last counted submitted with those ioctls alone.
used()
{
	awk -v wanted="$1" '{ count[$1] = $2 }
	END {
		print count["submits"] " SUBMIT and " count["execbuffers"] " EXECBUFFER calls"
		exit (count["submits"] > 0) != (wanted == "neptune") ||
		     (count["execbuffers"] > 0) != (wanted == "virtgpu")
	}' $COUNTS && rm $COUNTS
}

# uses neptune|virtgpu CMD...
uses()
{
	timeout "$PATIENCE" $TOOLS/count-calls $COUNTS "${@:2}" && used "$1"
}
