# SPDX-License-Identifier: GPL-2.0-only
# From results.json to a table.

def digits:
	if . == null then "-"
	elif . >= 100 then round
	elif . >= 10 then (. * 10 | round) / 10
	else (. * 100 | round) / 100 end;

def pad($width): tostring | (" " * ($width - length) // "") + .;
def left($width): . + (" " * ($width - length) // "");

def line($row; $unit; $driver; $cells):
	($row | left(28)) + ($unit | left(6)) + ($driver | left(10)) + ($cells | map(pad(10)) | add);

["commands", "kicks", "interrupts", "allocations", "switches", "faults"] as $counters |
"\(.rounds) round(s)\(if .emulated then ", under emulation" else "" end). Counts are per operation.",
line("host and row"; "unit"; "driver";
     ["median", "p99", "ratio", "commands", "kicks", "irqs", "allocs", "switches", "faults"]),
(.rows[] | . as $row | ("virtio_gpu", "neptune") as $driver | .[$driver] | values |
 line("\($row.host) \($row.row)"; $row.unit; $driver;
      [.median, .p99, if $driver == "neptune" then $row.ratio else null end,
       .counts[$counters[]]] | map(digits)))
