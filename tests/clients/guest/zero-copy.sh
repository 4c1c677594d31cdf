# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Tell from QEMU's trace whose buffers are on the screen, and how they got there.

QEMU_LOG=/run/rig/qemu.log
TRACED_FRAMES=20

# trace on|off EVENT...: QEMU's names for them, less the common prefix.
trace()
{
	local event

	for event in "${@:2}"; do
		vmctl monitor trace-event "virtio_gpu_cmd_$event" "$1" || return
	done
}

# Call this before the program starts.
trace_buffers()
{
	trace on ctx_create ctx_res_attach res_unref
}

# count_scanouts PROGRAM COMMAND LINE: print how many scanouts came after that line,
# how many of them set a buffer of PROGRAM with COMMAND, how many buffers those were,
# and the transfers. A buffer is the context's to which it was attached first.
count_scanouts()
{
	awk -F '[ ,]+' -v program="$1" -v command="$2" -v start="$3" '
	function field(name, i)
	{
		for (i = 2; i < NF; i++)
			if ($i == name)
				return $(i + 1)
	}
	!sub(/.*virtio_gpu_cmd_/, "") { next }
	$1 == "ctx_create" { names[field("ctx")] = field("name") }
	$1 == "ctx_res_attach" && !(field("res") in makers) {
		makers[field("res")] = names[field("ctx")]
	}
	$1 == "res_unref" { delete makers[field("res")] }
	NR <= start { next }
	$1 ~ /^res_xfer/ { transfers++ }
	$1 ~ /set_scanout/ { scanouts++ }
	$1 == command && makers[field("res")] == program {
		direct++
		buffers += !seen[field("res")]++
	}
	END { printf "%d %d %d %d\n", scanouts, direct, buffers, transfers }' $QEMU_LOG
}

# scanned_out_directly PROGRAM WAIT...: for as long as WAIT takes, which is at
# least $TRACED_FRAMES frames, the screen must show only PROGRAM's own buffers.
scanned_out_directly()
{
	local command=set_scanout_blob start scanouts direct buffers transfers

	[ "$NEPTUNE_QEMU" != patched ] || command=neptune_set_scanout
	trace on 'res_xfer*' '*set_scanout*' && start=$(wc -l <$QEMU_LOG) && "${@:2}" &&
		trace off '*set_scanout*' 'res_xfer*' || return
	read -r scanouts direct buffers transfers < <(count_scanouts "$1" $command "$start")
	echo "$direct of $scanouts scanouts were ${command^^} of the program's $buffers buffers;" \
	     "$transfers transfers"
	((direct == scanouts && direct >= TRACED_FRAMES && buffers > 1 && transfers == 0))
}

# triangle_goes_on FRAME: a few more than $TRACED_FRAMES, since some are still queued.
triangle_goes_on()
{
	local held

	held=$(grep -ac ^held: "$LOGS/triangle") || held=0
	await triangle logged triangle "^held: $((held + TRACED_FRAMES + 5))$" >/dev/null &&
		shows "triangle:$1"
}

# triangle_is_scanned_out FRAME: the one that triangle.exe holds.
triangle_is_scanned_out()
{
	scanned_out_directly triangle.exe triangle_goes_on "$1"
}
