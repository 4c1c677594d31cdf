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

{
	$emulated, $rounds,
	rows: (to_entries | map(.value + {order: .key}) | group_by([.host, .row]) |
	       sort_by(map(select(.driver == "neptune").order) | min) | map(
		{host: .[0].host, row: .[0].row, unit: (.[0].row | unit)} +
		(group_by(.driver) | map({(.[0].driver): figures}) | add) |
		if .virtio_gpu and .unit == "us" then
			.ratio = .virtio_gpu.median / .neptune.median
		else . end))
}
