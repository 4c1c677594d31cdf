# SPDX-License-Identifier: GPL-2.0-only
# From results.json to an SVG chart of the ratios, on a logarithmic scale.

def titles: {
	"current fence": "Fenced submit until it signals",
	"current unfenced": "Unfenced submit to an idle host",
	"current unfenced-sustained": "Unfenced submit, sustained",
	"current batch-sustained": "32 jobs in one call",
	"current blob-64k": "64 KiB host blob, burst",
	"current blob-64k-sustained": "64 KiB host blob, sustained",
	"current blob-64m": "64 MiB host blob, burst",
	"current blob-64m-sustained": "64 MiB host blob, sustained",
	"current gl-finish": "A GL draw and glFinish",
	"current wined3d-readback": "wined3d frame with a readback",
	"current dxvk-readback": "DXVK frame with a readback",
	"ref-2d copied-desktop": "Bytes copied for a 2D desktop",
	"gl fence": "Fenced submit, virglrenderer 1.1",
	"gl blob-64k": "64 KiB burst, virglrenderer 1.1",
	"gl gl-finish": "GL draw, virglrenderer 1.1"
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
