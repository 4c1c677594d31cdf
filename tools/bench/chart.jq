# SPDX-License-Identifier: GPL-2.0-only
# From results.json to an SVG chart of the ratios, on a logarithmic scale.

def titles: {
	"gl fence": "Fenced submit until it signals, QEMU",
	"ref fence": "The same, reference host",
	"gl unfenced": "Unfenced submit, time in the ioctl",
	"gl unfenced-cpu": "Unfenced submit, all CPU time",
	"gl batch": "32 jobs in one call, time in the ioctl",
	"gl batch-cpu": "32 jobs in one call, all CPU time",
	"gl behind": "Submit behind a fence 5 ms away",
	"gl blob-64k": "64 KiB host blob, burst",
	"gl blob-64k-sustained": "64 KiB host blob, sustained",
	"gl blob-64m": "64 MiB host blob, burst",
	"gl wined3d-free": "Direct3D 11 frame, wined3d",
	"gl wined3d-readback": "wined3d with a readback",
	"gl wined3d-query": "wined3d with a query",
	"gl dxvk-free": "Direct3D 11 frame, DXVK",
	"gl dxvk-readback": "DXVK with a readback",
	"gl dxvk-query": "DXVK with a query"
};

def x: 310 + 150 * log10 | round;
def text($x; $y; $anchor): "<text x='\($x)' y='\($y)' text-anchor='\($anchor)'>\(.)</text>";

(.rows | map({"\(.host) \(.row)": .ratio}) | add) as $ratios |
[titles | to_entries[] | {title: .value, ratio: $ratios[.key]} | select(.ratio)] as $bars |
(44 + 24 * ($bars | length)) as $bottom |

"<svg xmlns='http://www.w3.org/2000/svg' width='720' height='\($bottom + 28)'" +
" font-family='sans-serif' font-size='13' fill='#222'>",
"<rect width='100%' height='100%' fill='#fff'/>",
("Times as fast as Linux 7.3's virtio_gpu (medians\(if .emulated then ", emulated" else "" end))" |
 text(360; 22; "middle")),
((1, 10, 100) | "<path d='M\(x) 36V\($bottom)' stroke='#bbb'/>",
		(x as $x | "\(.)x" | text($x; $bottom + 18; "middle"))),
($bars | to_entries[] | (44 + 24 * .key) as $y | .value | (.ratio | x) as $tip |
 (.title | text(270; $y + 12; "end")),
 "<path d='M\(1 | x) \($y + 8)H\($tip)' stroke='#2a6fb0' stroke-width='16'/>",
 ("\(.ratio * 10 | round / 10)x" | text([$tip, (1 | x)] | max + 6; $y + 12; "start"))),
"</svg>"
