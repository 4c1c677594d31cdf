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
	($row | left(36)) + ($unit | left(6)) + ($driver | left(10)) + ($cells | map(pad(9)) | add);

["commands", "kicks", "interrupts", "allocations", "switches", "faults"] as $counters |
"\(.boots) boot(s) of \(.rounds) round(s)\(if .emulated then ", under emulation" else "" end)." +
" A ratio lies between low and high with 95% confidence. Counts are per operation.",
line("host and row"; "unit"; "driver";
     ["median", "p99", "ratio", "low", "high",
      "commands", "kicks", "irqs", "allocs", "switches", "faults"]),
(.rows[] | . as $row | ("virtio_gpu", "neptune") as $driver | .[$driver] | values |
 line("\($row.host) \($row.row)"; $row.unit; $driver;
      [.median, .p99, (if $driver == "neptune" then $row else {} end |
			 .ratio, .ratio_low, .ratio_high),
       .counts[$counters[]]] | map(digits)))
