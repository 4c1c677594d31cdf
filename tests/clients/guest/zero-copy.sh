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
	# Venus then says of each swapchain image whether it is copied.
	export VN_DEBUG=wsi MESA_LOG_LEVEL=debug
	trace on ctx_create ctx_res_attach res_unref
}

# count_scanouts PROGRAM COMMAND LINE: print how many scanouts came after that line, how
# many of them set a buffer of PROGRAM with COMMAND and in $LAYOUT, how many buffers those
# were, and QEMU's transfers and copies. A buffer is the context's to which it was
# attached first.
count_scanouts()
{
	awk -F '[ ,]+' -v program="$1" -v command="$2" -v start="$3" -v layout="${LAYOUT:-}" '
	function field(name, i)
	{
		for (i = 2; i < NF; i++)
			if ($i == name)
				return $(i + 1)
	}
	!sub(/.*virtio_gpu_(cmd_)?/, "") { next }
	$1 == "ctx_create" { names[field("ctx")] = field("name") }
	$1 == "ctx_res_attach" && !(field("res") in makers) {
		makers[field("res")] = names[field("ctx")]
	}
	$1 == "res_unref" { delete makers[field("res")] }
	NR <= start { next }
	$1 ~ /^(res_xfer|neptune_copy|neptune_compose)/ { copies++ }
	$1 ~ /set_scanout/ { scanouts++ }
	$1 ~ "^(" command ")$" && makers[field("res")] == program && $0 ~ layout {
		direct++
		buffers += !seen[field("res")]++
	}
	END { printf "%d %d %d %d\n", scanouts, direct, buffers, copies }' $QEMU_LOG
}

# trace_frames on|off
trace_frames()
{
	trace "$1" 'res_xfer*' '*set_scanout*' || return
	[ "$NEPTUNE_QEMU" != patched ] || vmctl monitor trace-event 'virtio_gpu_neptune_co*' "$1"
}

# watch_scanouts PROGRAM WAIT...: count as above, for as long as WAIT takes, into $scanouts,
# $direct, $buffers and $copies. $SCANOUT_COMMAND may name other commands than the host's best.
watch_scanouts()
{
	local command=set_scanout_blob start

	[ "$NEPTUNE_QEMU" != patched ] || command=neptune_set_scanout
	command=${SCANOUT_COMMAND:-$command}
	trace_frames on && start=$(wc -l <$QEMU_LOG) && "${@:2}" && trace_frames off || return
	read -r scanouts direct buffers copies < <(count_scanouts "$1" "$command" "$start")
	echo "$direct of $scanouts scanouts were ${command^^} of $1's $buffers" \
	     "buffers${LAYOUT:+ with $LAYOUT}; QEMU made $copies transfers or copies"
}

# venus_copies NAME: whether the swapchain that NAME made last is copied for the compositor.
# The copy is the program's own buffer too, so the host cannot tell.
venus_copies()
{
	grep -ao 'prime_blit=.' "$LOGS/$1" | tail -n1 | grep -qx prime_blit=1
}

# scanned_out_directly PROGRAM WAIT...: for as long as WAIT takes, which is at least
# $TRACED_FRAMES frames, the screen must show only the buffers that PROGRAM draws into.
scanned_out_directly()
{
	local scanouts direct buffers copies

	watch_scanouts "$@" || return
	if venus_copies "${1%.exe}"; then
		echo "Venus copies each frame"
		return 1
	fi
	((direct == scanouts && direct >= TRACED_FRAMES && buffers > 1 && copies == 0))
}

scanouts_reach()
{
	(($(grep -c set_scanout $QEMU_LOG) >= $1))
}

# goes_on NAME: for $TRACED_FRAMES scanouts, which must be traced.
goes_on()
{
	await "$1" scanouts_reach $(($(grep -c set_scanout $QEMU_LOG) + TRACED_FRAMES))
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
