# SPDX-License-Identifier: GPL-2.0-only
#
# Turn the sorted events of frame-clock.awk into rows of the table, and timelines.

BEGIN { HZ = 60 }

function percentiles(values, count,	i, j, value) {
	for (i = 2; i <= count; i++) {
		value = values[i]
		for (j = i; j > 1 && values[j - 1] > value; j--)
			values[j] = values[j - 1]
		values[j] = value
	}
	return sprintf("%7.2f %7.2f", 1e3 * values[int((count + 1) / 2)],
		       1e3 * values[count - int(count / 100)])
}

# A frame's rendering is the last to end before the next Present. Returns how many were shown.
function match_frames(	frame, end, update, count) {
	end = update = 1
	for (frame = 1; frame < presents; frame++) {
		while (end < ends && end_at[end + 1] < present_at[frame + 1])
			end++
		while (update <= updates && update_at[update] < end_at[end])
			update++
		if (end_at[end] < present_at[frame] || update > updates)
			continue
		since_end[++count] = update_at[update] - end_at[end]
		since_present[count] = update_at[update] - present_at[frame]
		presented[count] = present_at[frame]
	}
	return count
}

function draw(frame,	file, i, ms, word) {
	file = logs "/timeline-" program ".txt"
	printf "%7s  %-60s | %s\n", "ms", "guest", "host" >file
	for (i = 1; i <= num_events; i++) {
		split(events[i], word)
		ms = 1e3 * (word[1] - presented[frame])
		if (ms < 0 || ms > 1e3 * since_present[frame] + 1e-3)
			continue
		sub(/^[^ ]+ [^ ]+ (traced |virtio_gpu_)?/, "", events[i])
		printf "%7.2f  %-60.60s | %s\n", ms, word[2] == "guest" ? events[i] : "",
		       word[2] == "host" ? events[i] : "" >file
	}
}

function end_record(uptime, idle,	count, seconds, missed) {
	if (kind == "timeline") {
		draw(int((match_frames() + 1) / 2))
	} else if (kind == "delay") {
		count = match_frames()
		delays[row] = sprintf("%6d %s %s", count, percentiles(since_end, count),
				      percentiles(since_present, count))
		rows[++num_rows] = row
	} else {
		seconds = $1 - began
		missed = 100 * (1 - updates / (HZ * seconds))
		rates[row] = sprintf("%6.0f%%", missed < 0 ? 0 : missed)
		if (load == "idle" && updates)
			rates[row] = rates[row] sprintf(" %7.2f", 1e3 / updates * \
				(cpus * (uptime - began_uptime) - (idle - began_idle)))
	}
	kind = ""
}

$3 == "begin" {
	began = $1; kind = $4; program = $5; load = $7; began_uptime = $8; began_idle = $9; cpus = $10
	row = sprintf("%-8s %-10s %-4s %-7s", program, $6, load, stack)
	presents = ends = updates = num_events = 0
}
$3 == "end" { end_record($4, $5) }
kind == "timeline" { events[++num_events] = $0 }
$3 == "present" { present_at[++presents] = $1 }
$3 == "display" { update_at[++updates] = $1 }
$3 == "rendered" { end_at[++ends] = $1 }

END {
	for (i = 1; i <= num_rows; i++)
		print rows[i], delays[rows[i]], rates[rows[i]]
}
