# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
#
# The part of tools/vm/run that turns its options into QEMU's command line,
# $machine, and starts the servers that QEMU connects to.

# 1024x768 in 32 bits, from the VGA BIOS.
VESA_MODE=0x344

# Nested KVM may open and yet hang a guest. See whether a kernel gets as far as
# looking for its root, once for each boot of this machine.
kvm_works()
(
	verdict=$CACHE/kvm
	boot_id=$(</proc/sys/kernel/random/boot_id)

	[ -w /dev/kvm ] || exit 1
	lock kvm
	if ! grep -qs "$boot_id" "$verdict"; then
		say "trying KVM"
		timeout -s KILL 10 qemu-system-x86_64 -accel kvm -cpu host -M q35 -smp 2 -m 512 \
			-nodefaults -display none -no-reboot -serial "file:$run/kvm.log" \
			-kernel "$(kernel_image "${STOCK_KERNELS[0]}")" \
			-append 'console=ttyS0 quiet panic=-1' || true
		if grep -qs 'Unable to mount root' "$run/kvm.log"; then
			echo "$boot_id works"
		else
			echo "$boot_id broken"
		fi >"$verdict"
	fi 2>/dev/null
	grep -q works "$verdict"
)

# choose_qemu PROCESSOR: start $machine with the program and its environment.
choose_qemu()
{
	local root='' program=qemu-system-$1 preload=${NEPTUNE_QEMU_PRELOAD:-} vulkan

	machine=()
	case $qemu in
	current)
		root=$("$VM_DIR/unpack" qemu-root)
		machine=("$VM_DIR/in-unpacked" "$root") ;;
	patched)
		program=$("$TOP/integrations/qemu/build" --path) ;;
	esac
	[[ $device != ?(vga-)gl ]] || preload+=" $TOP/build/udmabuf-stand-in/udmabuf-stand-in.so"
	vulkan=$(echo "$root"/usr/share/vulkan/icd.d/lvp_icd*.json)
	vulkan=${vulkan#"$root"}
	if [ "$host_gpu" = tiling ]; then
		preload+=" $TOP/build/tiling-gpu/egl.so"
		vulkan=$TOP/build/tiling-gpu/vulkan.json
	fi
	machine+=(env "LD_PRELOAD=$preload" "VK_DRIVER_FILES=$vulkan" "$program")
}

add_processor()
{
	if is_arm64 "$kernel"; then
		machine+=(-accel tcg -cpu neoverse-n1)
	elif kvm_works; then
		machine+=(-accel kvm -cpu host)
	else
		# Five-level paging and "rep movsb" are slow to emulate.
		machine+=(-accel tcg -cpu "max,la57=off,erms=off,fsrm=off,fsrs=off")
	fi
	machine+=(-smp "$cpus" -m "$memory"
		  -object "memory-backend-memfd,id=ram,size=$memory,share=on")
}

# add_file_system TAG DIRECTORY OPTION...
add_file_system()
{
	spawn /usr/libexec/virtiofsd --socket-path "$run/$1.sock" --shared-dir "$2" \
		--sandbox none --seccomp none --inode-file-handles=never --log-level error \
		--no-announce-submounts "${@:3}" >"$run/$1.log" 2>&1
	await "$1" test -S "$run/$1.sock"
	machine+=(-chardev "socket,id=$1,path=$run/$1.sock"
		  -device "vhost-user-fs-pci,chardev=$1,tag=$1")
}

# add_disk NAME FILE OPTIONS
add_disk()
{
	machine+=(-drive "if=none,id=$1,format=raw,cache=unsafe,file=$2,$3"
		  -device "virtio-blk-pci,drive=$1")
}

# The root as an image, less the compilers and Wine.
system_image()
(
	lock image
	if [ ! "$CACHE/system.img" -nt /.packages ] ||
	   [ "$(kernel_dir debug)/.key" -nt "$CACHE/system.img" ]; then
		say "making a disk image of the root"
		mkdir "$run/bare"
		# A plain bind mount shows the root without what is mounted on it.
		# shellcheck disable=SC2016
		unshare --mount sh -c 'mount --bind / "$2" && mkfs.erofs --quiet -x-1 \
			--exclude-regex="^(usr/(src|include|share/doc|lib/gcc|libexec/gcc)|var/lib/apt)$" \
			--exclude-regex="mingw|wine|dxvk" "$1.new" "$2"' - "$CACHE/system.img" "$run/bare"
		mv "$CACHE/system.img.new" "$CACHE/system.img"
	fi
	echo "$CACHE/system.img"
)

# virtiofs cannot suspend, so a guest that sleeps gets disks with the same contents.
add_disks()
{
	local live=$run/live

	mkdir -p "$live$TOP" "$live$CACHE" "$live$run"
	tar -c --exclude=./.git --exclude='./build/linux-*' --exclude=./build/vm \
		--exclude=./build/tests --exclude='*.o' --exclude='*.img' . | tar -x -C "$live$TOP"
	cp -r --parents "$CACHE/depmod/$release"-*/lib/modules/*/modules.*{dep,alias,symbols}* "$live"
	cp -r "$run/job" "$run/modules" "$live$run"
	mkfs.erofs --quiet -x-1 "$run/live.img" "$live"
	truncate -s "$memory" "$run/swap.img"
	mkswap -q "$run/swap.img" 2>/dev/null
	add_disk system "$(system_image)" readonly=on
	add_disk live "$run/live.img" readonly=on
	add_disk swap "$run/swap.img" readonly=off
}

add_storage()
{
	if [ -n "$sleep" ]; then
		add_disks
	else
		add_file_system system "$guest_root/" --cache always --readonly
		add_file_system live / --cache auto
		machine+=(-no-reboot)
	fi
}

# add_port NAME BACKEND
add_port()
{
	machine+=(-chardev "$2,id=$1" -device "virtserialport,chardev=$1,name=neptune.$1")
}

# add_channel NAME BACKEND: for the rig's own use. Linux 7.3 leaves virtio ports
# disconnected when it resumes, so a guest that sleeps gets the slower UARTs.
add_channel()
{
	if [ -n "$sleep" ]; then
		machine+=(-chardev "$2,id=$1" -serial "chardev:$1")
	else
		add_port "$@"
	fi
}

start_reference_host()
{
	[ -x build/host/neptune-host ] || die "build/host/neptune-host has not been built"
	# The in-tree driver breaks rules that the host would otherwise enforce.
	[ "$driver" != virtio_gpu ] || host_args="lenient=1 $host_args"
	# shellcheck disable=SC2086
	spawn build/host/neptune-host --socket "$run/gpu.sock" --control "$run/host.sock" \
		"mode=$resolution" $host_args >"$run/host.log" 2>&1
	host_pid=$!
	await host test -S "$run/gpu.sock" -a -S "$run/host.sock"
	machine+=(-chardev "socket,id=gpu,path=$run/gpu.sock")
	add_port host "socket,path=$run/host.sock"
}

# QEMU's window starts in the middle of the screen and grows from there.
start_xvfb()
{
	spawn Xvfb -displayfd 3 -nolisten tcp -screen 0 "$((2 * width))x$((2 * height))x24" \
		3>"$run/display" >"$run/xvfb.log" 2>&1
	await xvfb test -s "$run/display"
	DISPLAY=:$(<"$run/display")
	export DISPLAY
}

add_gpu()
{
	local width=${resolution%x*} height=${resolution#*x} gpu ui=none
	local size=xres=$width,yres=$height

	[ -z "$display" ] || ui=sdl
	if [[ $device == *gl ]]; then
		[ -n "$display" ] || start_xvfb
		ui=sdl,gl=on
	fi
	case $device in
	ref)
		start_reference_host
		gpu=vhost-user-test-device-pci,chardev=gpu,virtio-id=16
		gpu+=,num_vqs=2,vq_size=256,config_size=20 ;;
	gl | vga-gl)
		gpu=virtio-gpu-gl-pci
		[ "$device" = gl ] || gpu=virtio-vga-gl
		gpu+=,$size,blob=true,hostmem=$window,venus=true
		[ "$qemu" != patched ] || gpu+=,neptune-scanout=true ;;
	2d | 2d-gl)
		gpu=virtio-gpu-pci,$size ;;
	vga)
		kernel_args="vga=$VESA_MODE $kernel_args"
		gpu=virtio-vga,$size ;;
	mmio)
		# That machine has no timer to measure the TSC against.
		kernel_args+=$(awk '/^cpu MHz/ { printf " tsc_early_khz=%d", $4 * 1000; exit }' \
			       /proc/cpuinfo)
		# Only a triple fault resets it.
		kernel_args+=" reboot=t"
		machine+=(-bios qboot.rom -global virtio-mmio.force-legacy=false)
		gpu=virtio-gpu-device,$size ;;
	esac
	if [ -n "$no_soft_reset" ]; then
		machine+=(-device "pcie-root-port,id=gpu-port")
		gpu+=,bus=gpu-port,x-pcie-pm-no-soft-reset=true
	fi
	machine+=(-display "$ui" -device "$gpu,id=gpu${device_args:+,$device_args}")
}

# Copy the modules aside, so that a rebuild does not disturb this guest, and
# index them with the kernel's own. The index changes only with dependencies.
stage_modules()
(
	mkdir "$run/modules"
	[ -z "$installed" ] || exit 0
	cp "build/linux-$kernel"/*.ko "$run/modules" 2>/dev/null || [ "$driver" != neptune ] ||
		die "neptune.ko has not been built for $kernel"
	key=$(find "$run/modules" -name '*.ko' | sort | xargs -r modinfo -F depends | cksum)
	index=$CACHE/depmod/$release-${key%% *}
	tree=$index/lib/modules/$release

	lock "depmod-$release"
	if [ ! -e "$index/done" ]; then
		rm -rf "$index"
		mkdir -p "$tree"
		cp -r "$run/modules" "$tree/updates"
		ln -s "$guest_root/lib/modules/$release"/{kernel,modules.{order,builtin{,.modinfo}}} \
			"$tree"
		depmod -b "$index" "$release"
		touch "$index/done"
	fi
	printf 'MODULE_INDEX=%q\n' "$tree" >>"$run/job"
)

make_initramfs()
{
	local dir=$run/initramfs modules=(overlay) module order=10

	mkdir -p "$dir/bin"
	cp "$guest_root/usr/bin/busybox" "$dir/bin"
	cp "$VM_DIR/guest/initramfs-init" "$dir/init"
	grep -E '^(TOP|CACHE|RUN)=' "$run/job" >"$dir/paths"
	[ -z "$sleep" ] || touch "$dir/disks"
	[ -n "$installed" ] || modules+=(virtio_pci virtio_console virtiofs)
	[ -z "$sleep" ] || modules+=(virtio_blk erofs)
	modprobe -d "$guest_root/" -S "$release" -aD "${modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		order=$((order + 1))
		xz -dcf "$module" >"$dir/$order.ko"
	done
	(cd "$dir" && find . | cpio --quiet -o -H newc) >"$run/initramfs.cpio"
}

add_kernel()
{
	# Stalls of a busy machine under the guest are not the guest's bugs.
	local args="console=$console loglevel=5 panic=-1 oops=panic nosoftlockup no_timer_check"
	args+=" rcupdate.rcu_cpu_stall_timeout=120 tsc=reliable mitigations=off nokaslr"
	args+=" edd=off cryptomgr.notests audit=0 log_buf_len=4M printk.devkmsg=on"
	# QEMU does not see virtiofsd fill a page, and would run what it translated
	# from the page's last contents. A write by the guest makes it forget that.
	args+=" init_on_alloc=1"
	! is_debug "$kernel" || args+=" sysctl.kernel.lock_stat=0"

	# A guest that may reboot must not do so after a panic.
	[ -z "$sleep" ] || args+=" panic=0 hibernate=nocompress"
	make_initramfs
	if [ -n "$installed" ]; then
		machine+=(-initrd "/boot/initrd.img-$release")
		args+=" root=system rootfstype=virtiofs init=$VM_DIR/guest/installed-init"
		kernel_args+=" -- $run/initramfs"
	else
		machine+=(-initrd "$run/initramfs.cpio")
	fi
	machine+=(-kernel "$(kernel_image "$kernel")" -append "$args $kernel_args")
}

assemble_machine()
{
	local board=q35,sata=off,smbus=off,i8042=off,smm=off release
	local processor=x86_64 console=ttyS0 guest_root=''

	if is_arm64 "$kernel"; then
		processor=aarch64 console=ttyAMA0 board=virt,gic-version=3
		guest_root=$("$VM_DIR/unpack" arm64-root)
	fi
	release=$(kernel_release "$kernel")
	stage_modules
	[ "$device" != mmio ] || board=microvm,pcie=on,rtc=on
	choose_qemu $processor
	machine+=(-M "$board,memory-backend=ram" -nodefaults -pidfile "$run/qemu.pid"
		  -serial "file:$run/console.log" -monitor "unix:$run/monitor.sock,server,nowait"
		  -device virtio-serial-pci)
	add_processor
	add_storage
	add_channel stdout "file,path=$run/stdout.log"
	add_channel stderr "file,path=$run/stderr.log"
	add_channel agent "pipe,path=$run/agent"
	[ ${#command[@]} != 0 ] ||
		machine+=(-chardev "stdio,id=shell,signal=off" -device "virtconsole,chardev=shell")
	add_gpu
	add_kernel
	# shellcheck disable=SC2206
	machine+=($qemu_args)
}
