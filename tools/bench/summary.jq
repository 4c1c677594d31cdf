# SPDX-License-Identifier: GPL-2.0-only
# From neptune-bench's lines to one entry for each host and row.

def quantile($q): sort | .[(length - 1) * $q | round];

def unit:
	if endswith("-on-time") then "%"
	elif test("^(read|copied|memory)-") then "bytes"
	else "us" end;

# The samples of all rounds are pooled.
def figures:
	[.[].samples[]?] as $samples | {
		samples: ($samples | length),
		median: ($samples | quantile(0.5)),
		p99: ($samples | quantile(0.99)),
		round_medians: map(.samples | values | quantile(0.5)),
		counts: (map(select(.counter)) | group_by(.counter) |
			 map({(.[0].counter): (map(.count) | add)}) | add)
	};

# Student's t for a 95% interval, by the degrees of freedom.
def student: [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26][. - 1] // 2.23;

# The geometric mean of the ratios of the drivers' medians in each boot, with its interval.
def ratio:
	def median($driver): [.[] | select(.driver == $driver).samples[]?] | quantile(0.5);

	group_by(.boot) | map(median("virtio_gpu") / median("neptune") | log) |
	length as $n | (add / $n) as $mean |
	{ratio: ($mean | exp)} + if $n < 2 then {} else
		(map(pow(. - $mean; 2)) | add / ($n - 1) / $n | sqrt * ($n - 1 | student)) as $half |
		{ratio_low: ($mean - $half | exp), ratio_high: ($mean + $half | exp)}
	end;

{
	$emulated, $boots, $rounds,
	rows: (to_entries | map(.value + {order: .key}) | group_by([.host, .row]) |
	       sort_by(map(select(.driver == "neptune").order) | min) | map(
		. as $lines | {host: .[0].host, row: .[0].row, unit: (.[0].row | unit)} +
		(group_by(.driver) | map({(.[0].driver): figures}) | add) |
		if .virtio_gpu and .unit != "%" then . + ($lines | ratio) else . end))
}
