#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 10
#
# neptune-libvirt on files. "make check-libvirt" runs it with a real libvirtd.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
[ -n "${NEPTUNE_IN_ROOT:-}" ] || exec tools/vm/in-root "$SCRIPT" "$@"

PROGRAM=build/neptune-libvirt/neptune-libvirt
SAMPLE=tests/libvirt/desktop.xml
SCHEMA=/usr/share/libvirt/schemas/domain.rng
QEMU="xmlns:q='http://libvirt.org/schemas/domain/qemu/1.0'"
HEADLESS="//graphics[@type='egl-headless']"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
file="$scratch/my \$vm's.XML"
original=$scratch/original

# given SED_SCRIPT: the file is the sample with that change.
given()
{
	sed -E "$1" $SAMPLE | tee "$file" >"$original"
}

holds()
{
	local test

	for test; do
		[ "$(xmllint --xpath "boolean($test)" "$file")" = true ] ||
			{ echo "false: $test"; return 1; }
	done
}

# property NAME: an XPath for its value.
property()
{
	echo "//*[local-name()='property'][@name='$1']/@value"
}

same_xml()
{
	diff <(xmllint --c14n "$original") <(xmllint --c14n "$file")
}

# becomes SED_SCRIPT XPATH...: the result is valid, is left alone next time, and can be undone.
becomes()
{
	given "$1" && $PROGRAM --yes "$file" >/dev/null &&
		xmllint --noout --relaxng $SCHEMA "$file" && holds "${@:2}" &&
		$PROGRAM "$file" </dev/null | grep 'all that it needs' &&
		$PROGRAM --undo --yes "$file" >/dev/null && same_xml
}

# fails_with REGEX ARGUMENT...
fails_with()
{
	! timeout 10 $PROGRAM "${@:2}" 2>"$scratch/error" && grep -E -- "$1" "$scratch/error"
}

# refuses SED_SCRIPT REGEX
refuses()
{
	given "$1" && fails_with "$2" --yes "$file" && cmp "$original" "$file"
}

asks_first()
{
	given '' && ! $PROGRAM "$file" </dev/null >"$scratch/shown" &&
		! $PROGRAM "$file" <<<n >/dev/null && cmp "$original" "$file" &&
		$PROGRAM "$file" <<<' Yes' >/dev/null &&
		patch -s "$original" "$scratch/shown" && cmp "$original" "$file"
}

# keeps_bytes SED_SCRIPT: of the sample's lines, only five change, and undoing restores them.
keeps_bytes()
{
	given "$1" && $PROGRAM -y "$file" >/dev/null &&
		[ "$(diff -a "$original" "$file" | grep -ac '^<')" = 5 ] &&
		$PROGRAM -uy "$file" >/dev/null && cmp "$original" "$file"
}

# reads_encoding NAME
reads_encoding()
{
	{ echo "<?xml version='1.0' encoding='$1'?>"; cat $SAMPLE; } | iconv -t "$1" >"$file" &&
		cp $SAMPLE "$original" && $PROGRAM -y "$file" >/dev/null &&
		$PROGRAM -uy "$file" >/dev/null && same_xml
}

undo_keeps_later_changes()
{
	local later="s/hunter2/hunter3/; s|<vcpu>4|<vcpu>6|"

	given '' && $PROGRAM -y "$file" >/dev/null && [ "$(grep -c hunter2 "$file")" = 1 ] &&
		sed -i "$later; s|<memoryBacking>|&<locked/>|" "$file" &&
		$PROGRAM -uy "$file" >/dev/null && $PROGRAM -u "$file" | grep 'nothing to undo' &&
		holds 'count(//memoryBacking/*) = 1' //locked //vcpu=6 "//@passwd='hunter3'" \
			"//model/@type='qxl'"
}

keeps_link_and_mode()
{
	given '' && chmod 640 "$file" && ln -s "$file" "$scratch/link.xml" &&
		$PROGRAM -y "$scratch/link.xml" >/dev/null && holds //@blob &&
		[ -L "$scratch/link.xml" ] && [ "$(stat -c %a "$file")" = 640 ]
}

refuses_other_files()
{
	mkdir -p "$scratch/etc/libvirt/qemu" && cp $SAMPLE "$_" &&
		fails_with "give the domain's name" -y "$scratch/etc/libvirt/qemu/desktop.xml" &&
		fails_with 'No such file' "$scratch/absent.xml" &&
		fails_with 'not a regular file' "$scratch" &&
		truncate -s 8G "$file" && fails_with 'larger than' "$file"
}

tools/vm/build tools/neptune-libvirt || exit
check "virt-manager's domain gets everything" becomes '' \
	"//emulator='/usr/bin/neptune-qemu-system-x86_64'" \
	"//memoryBacking[source/@type='memfd' and access/@mode='shared']" \
	"//model[@type='virtio' and @blob='on' and acceleration/@accel3d='yes' and not(@ram)]" \
	"//graphics[gl/@enable='yes' and listen/@type='none' and not(@autoport)]" \
	"$(property hostmem) > 0" "$(property venus)='true'" "$(property neptune-scanout)='true'" \
	"$(property x-pcie-pm-no-soft-reset)='true'" "//suspend-to-mem/@enabled='yes'" \
	"//@alias='video0'" "not($HEADLESS)"
check "a bare domain" becomes '/<(metadata|pm|devices)>/,/^  <\//d' //emulator //@blob "$HEADLESS"
check "an arm64 domain" becomes "s/'x86_64' machine='q35'/'aarch64' machine='virt'/" \
	"//emulator='/usr/bin/neptune-qemu-system-aarch64'" "//suspend-to-mem/@enabled='no'"
check "huge pages are kept" becomes "s|<vcpu>|<memoryBacking><hugepages/></memoryBacking>&|" \
	"//memoryBacking[hugepages and source/@type='memfd']"
check "the user's alias and window are kept" becomes "s|<video>|&<alias name='ua-gpu'/>|
	s|<vcpu>|<q:override $QEMU><q:device alias='ua-gpu'><q:frontend>\
	<q:property name='hostmem' type='unsigned' value='1024'/></q:frontend></q:device></q:override>&|" \
	"$(property hostmem)=1024" "count(//@alias)=1" "$(property venus)"
check "VNC gets egl-headless" becomes "s/'spice'/'vnc'/; /<image/d" "$HEADLESS" //@autoport
check "SPICE on the network stays there" becomes "s/type='address'/& address='192.0.2.1'/" \
	"$HEADLESS" //listen/@address 'not(//gl)'
check "SPICE on a fixed port stays there" becomes "s/autoport='yes'/port='5930'/" \
	"$HEADLESS" //@port=5930
check "SPICE on a socket stays there" becomes "s/type='address'/type='socket'/" \
	"//graphics[gl/@enable='yes' and listen/@type='socket']"
for display in sdl dbus; do
	check "$display gets OpenGL" becomes "/<graphics/,/<\/graphics/c<graphics type='$display'/>" \
		"//gl/@enable='yes'" "not($HEADLESS)"
done
check "one line is as good as many" becomes ':a; N; $!ba; s/>\s+</></g' //@blob

check "it shows the change, and asks first" asks_first
check "other lines keep their bytes" keeps_bytes ''
check "so they do with double quotes and tabs" keeps_bytes "s/='([^']*)'/=\"\\1\"/g; s/  /\t/g"
check "so they do in a file from Windows" keeps_bytes \
	"1s/^/\xef\xbb\xbf<?xml version='1.0'?>\r\n/; s/$/\r/"
check "UTF-16 is read" reads_encoding UTF-16
check "Latin-1 is read" reads_encoding ISO-8859-1
check "undoing keeps later changes" undo_keeps_later_changes
check "a link and a mode are kept" keeps_link_and_mode

while IFS=@ read -r name script message; do
	check "refused: $name" refuses "$script" "$message"
done <<END
an empty file@d@is empty
broken XML@s|</os>||@XML:[0-9]+: parser error
a network@s/<(.?)domain\b/<\1network/@holds a <network>
a DOCTYPE@1i<!DOCTYPE domain>@has a DOCTYPE
Xen@s/'kvm'/'xen'/@neither kvm nor qemu
RISC-V@s/'x86_64'/'riscv64'/@neither x86_64 nor aarch64
encrypted memory@s|<vcpu>|<launchSecurity type='sev'/>&|@launchSecurity
private memory@s|<vcpu>|<cpu><numa><cell memAccess='private'/></numa></cpu>&|@NUMA cell
two lists of devices@s|<vcpu>|<devices/>&|@more than one <devices>
two GPUs@s|<video>|<video/>&|@more than one <video>
no GPU@s/'qxl'/'none'/@model is 'none'
two heads@s/heads='1'/heads='2'/@more than one head
vhost-user@s|<video>|&<driver name='vhostuser'/>|@vhostuser
virtio-mmio@s/type='pci'/type='virtio-mmio'/@not on PCI
a GPU on the command line@s|<vcpu>|<q:commandline $QEMU><q:arg value='virtio-vga-gl'/></q:commandline>&|@qemu:commandline
SDL with SPICE@s|<video>|<graphics type='sdl'/>&|@no other <graphics>
a bad alias@s|<video>|&<alias name="ua-a']/b"/>|@alias .* is not valid
END
check "refused: files that are not the user's XML" refuses_other_files
check "refused: an unknown domain" fails_with 'Domain not found' -c test:///default absent
