# SPDX-License-Identifier: GPL-2.0-only
#
# Read QEMU's log and then the guest's, and print the events of both as
# "SECONDS SIDE EVENT...", by the host's clock.

function print_event(time, side,	i) {
	printf "%.6f %s", time, side
	for (i = 2; i <= NF; i++)
		printf " %s", $i
	print ""
}

function host_time(stamp,	date) {
	if (stamp !~ /T/)
		return stamp
	date = substr(stamp, 1, 19)
	gsub(/[-T:]/, " ", date)
	return mktime(date) + substr(stamp, 20, 7)
}

# The quickest of a run of reads says most about how the clocks relate.
function note_sync(before, after) {
	if (!syncing)
		shortest = 1e9
	syncing = 1
	reads++
	if (after - before < shortest) {
		shortest = after - before
		guest_at = (before + after) / 2
		offset = read_at[reads] - guest_at
	}
}

# The guest's clock drifts, so what lies between two runs gets a part of each offset.
function end_sync(	i, drift) {
	drift = (offset - last_offset) / (guest_at - last_guest_at)
	for (i = 1; i <= waiting; i++) {
		$0 = lines[i]
		print_event($1 + offset + ($1 - guest_at) * drift, "guest")
	}
	syncing = waiting = 0
	last_guest_at = guest_at
	last_offset = offset
}

$1 !~ /^[0-9]/ { next }
NR == FNR && $2 == "pci_cfg_read" { if (/@0xfc/) read_at[++host_reads] = host_time($1); next }
NR == FNR { print_event(host_time($1), "host"); next }
$2 == "sync" { note_sync($1, $3); next }
{
	line = $0
	if (syncing)
		end_sync()
	lines[++waiting] = line
}

END {
	if (reads != host_reads) {
		print "the guest made " reads " reads, and QEMU saw " host_reads >"/dev/stderr"
		exit 1
	}
	end_sync()
}
