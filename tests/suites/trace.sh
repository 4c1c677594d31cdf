#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 25
#
# What the manual's debugging page relies on: the timeline of a real frame, and a
# busy client in gputop and debugfs.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

if [ -z "${NEPTUNE_DEVICE:-}" ]; then
	tools/vm/build tests/clients tools/trace && exec tools/vm/run -- "$0" "$@"
	exit 1
fi
# shellcheck source=tests/clients/guest/session.sh
. tests/clients/guest/session.sh

TRACING=/sys/kernel/tracing
TRACE=build/trace/frame.trace
TIMELINE=build/trace/frame.json
# How long the producer's job takes at least.
RENDER_US=100000

# shellcheck disable=SC2016
SPANS='
	def events: .traceEvents;
	def spans: [events[] | select(.id)] | group_by(.id) | map(
		{name: .[0].name, from: .[0].ts, to: .[1].ts, args: (.[0].args + .[1].args)});
	def named($name): map(select(.name == $name));'

timeline_has()
{
	jq -e "$SPANS $1" $TIMELINE
}

record_frame()
{
	echo 1 >$TRACING/events/neptune/enable &&
		echo '0 any' | "$BIN/compositor" "$BIN/producer" >$LOGS/frame 2>&1
	echo 0 >$TRACING/events/neptune/enable
	cat $TRACING/trace >$TRACE
	tools/trace/timeline $TRACE >$TIMELINE
	logged frame ^shown || cat $LOGS/frame
}

spans_are_whole()
{
	timeline_has '[events[] | select(.id)] | group_by(.id) | length > 0 and all(
		map(.ph) == ["b", "e"] and .[0].ts <= .[1].ts and .[0].name == .[1].name)' &&
		timeline_has "spans | named(\"ring 0: at the host\") | length ==
			      $(grep -c 'neptune_job_send:.* ring=0 ' $TRACE)"
}

frame_is_in_order()
{
	local resource

	read -r _ _ resource _ < <(logged frame ^shown)
	timeline_has "spans | map(select(.args.resource == \"$resource\")) as \$buffer |
		[(\$buffer | named(\"blob\")), named(\"ring 0: in the guest\"),
		 named(\"ring 0: at the host\"), (\$buffer | named(\"at the host\")) | .[0]] as
		[\$blob, \$queued, \$job, \$flip] |
		\$blob.from > 0 and \$blob.from <= \$queued.from and \$queued.to == \$job.from and
		\$job.to - \$job.from >= $RENDER_US and \$job.to <= \$flip.to and
		(\$flip.args.unfinished | not)"
}

refuses_other_traces()
{
	! grep -v neptune_ $TRACE | tools/trace/timeline
}

gputop_shows_client()
{
	gputop -d 1 -n 3 | tr -d '\033' | tee $LOGS/gputop
	grep -qE "^ *${running[busy]} +8M +8M .* [1-9][0-9]*\.[0-9]%.* busy" $LOGS/gputop
}

debugfs_shows_client()
{
	cat /sys/kernel/debug/dri/0/{rings,window} | tee $LOGS/debugfs
	grep -q busy $LOGS/debugfs
}

open_session
record_frame
check "every job has a whole span" spans_are_whole
check "a frame runs from submit to scanout" frame_is_in_order
check "a trace without the driver's events is refused" refuses_other_traces

start busy build/trace/busy
await busy logged busy ready || exit
check "gputop shows a client's memory and busy time" gputop_shows_client
check "debugfs shows its ring" debugfs_shows_client
stop busy
