# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# The part of tools/vm/run that answers vmctl. A request is one line; the reply
# is any number of lines, and then "=STATUS".

monitor()
{
	# The first two lines are QEMU's banner and its echo of the command.
	echo "$*" | socat -t 60 - "UNIX:$run/monitor.sock" | tr -d '\r' | sed '1,2d;/^(qemu)/d'
}

# With GL, only QEMU's window holds the picture.
grab_window()
{
	local id

	id=$(xwininfo -root -tree | awk '/"QEMU/ { print $1 }' | sort | sed -n "$(($1 + 1))p")
	xwd -silent -nobdrs -id "$id" | xwdtopnm -quiet | pamdepth -quiet 255
}

# dump_screen DEVICE HEAD FILE: by way of PNG, because QEMU pads the rows of a PPM
# to four bytes, which no reader expects.
dump_screen()
{
	rm -f "$run/dump.png"
	monitor screendump "$run/dump.png" -f png "$1" "$2"
	pngtopnm -quiet "$run/dump.png" >"$3"
}

# screenshot png|ppm HEAD
screenshot()
{
	local raw=$run/screen.raw

	rm -f "$raw"
	case $device:$2 in
	*:root) xwd -silent -root | xwdtopnm -quiet | pamdepth -quiet 255 >"$raw" ;;
	*:[a-z]*) dump_screen "$2" 0 "$raw" ;;
	ref:*) echo "ask the reference host for its picture, on its own port" ;;
	*gl:*) grab_window "$2" >"$raw" ;;
	*) dump_screen gpu "$2" "$raw" ;;
	esac
	[ -s "$raw" ] || return
	if [ "$1" = png ]; then
		pnmtopng -quiet -force "$raw" >"$run/screen.png"
	else
		mv "$raw" "$run/screen.ppm"
	fi
}

# pixel X Y
pixel()
{
	screenshot ppm 0 &&
		pamcut "$1" "$2" 1 1 "$run/screen.ppm" | tail -c 3 | od -An -tx1 | tr -d ' '
}

# Nanoseconds on a CPU, of QEMU with its virtual CPUs and of the reference host.
# "main" leaves out all but their main threads, which serve the device.
cpu_time()
{
	local pid

	for pid in "$(<"$run/qemu.pid")" ${host_pid:-}; do
		if [ "${1:-}" = main ]; then
			cat /proc/"$pid"/task/"$pid"/schedstat
		else
			cat /proc/"$pid"/task/*/schedstat
		fi
	done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

wake_when_asleep()
{
	until monitor info status | grep -q suspended; do
		[ -S "$run/monitor.sock" ] || return
		sleep 0.5
	done
	monitor system_wakeup
}

serve_guest()
{
	local request args

	set +e
	while read -r request args; do
		# shellcheck disable=SC2086
		case $request in
		monitor) monitor "$args" ;;
		screenshot) screenshot $args ;;
		pause) monitor stop && sleep "$args" && monitor cont ;;
		pixel) pixel $args ;;
		cpu-time) cpu_time $args ;;
		wake) wake_when_asleep >&2 & ;;
		status) echo "$args" >"$run/status" ;;
		*) false ;;
		esac
		echo "=$?"
	done
}
