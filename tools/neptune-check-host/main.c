// SPDX-License-Identifier: GPL-2.0-only
/* Tells what a Linux host can offer its guests' GPUs, and how to start one. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#ifdef __aarch64__
#define QEMU	"qemu-system-aarch64"
#define MACHINE	"virt -bios /usr/share/qemu-efi-aarch64/QEMU_EFI.fd -device virtio-keyboard-pci"
#else
#define QEMU	"qemu-system-x86_64"
#define MACHINE	"q35"
#endif

static const char usage[] =
	"usage: neptune-check-host\n"
	"\n"
	"Run it on the host, as the user who starts QEMU. It names the fix for whatever is\n"
	"missing, and prints a command line for what is there. It fails if anything is missing.\n";

static enum need unmet;

bool check(bool passed, enum need need, const char *fix, const char *format, ...)
{
	va_list arguments;

	printf("%-8s ", passed ? "ok" : need ? "missing" : "note");
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');

	if (!passed) {
		printf("%-8s fix: %s\n", "", fix);
		unmet |= need;
	}
	return passed;
}

static const char *if_met(enum need needs, const char *options)
{
	return unmet & needs ? "" : options;
}

static void print_command_line(void)
{
	const char *blobs = if_met(NEED_GL | NEED_BLOBS, ",blob=true,hostmem=4G");
	const char *venus = if_met(NEED_GL | NEED_BLOBS | NEED_VENUS, ",venus=true");
	const char *extension = if_met(NEED_GL | NEED_BLOBS | NEED_ZERO_COPY,
				       ",neptune-scanout=true");
	bool gl = !(unmet & NEED_GL), ours = !access("/usr/bin/neptune-" QEMU, X_OK);

	printf("\nTo start a guest with what this host has:\n\n"
	       "  %s" QEMU " %s -smp 4 \\\n"
	       "      -object memory-backend-memfd,id=ram,size=8G \\\n"
	       "      -M memory-backend=ram,type=" MACHINE " \\\n"
	       "      -drive if=virtio,file=DISK.qcow2 -device virtio-tablet-pci \\\n"
	       "      -display sdl%s -vga none -device pcie-root-port,id=gpu-port \\\n"
	       "      -device virtio-gpu%s-pci,bus=gpu-port,x-pcie-pm-no-soft-reset=true%s%s%s\n",
	       ours ? "neptune-" : "",
	       unmet & NEED_KVM ? "-accel tcg -cpu max" : "-accel kvm -cpu host",
	       gl ? ",gl=on" : "", gl ? "-gl" : "", blobs, venus, ours ? extension : "");
	if (*extension && ours)
		puts("\nFor a guest of libvirt or virt-manager, run \"neptune-libvirt DOMAIN\".");
	else if (*extension)
		printf("\nWith the QEMU of neptune-host or \"make qemu\", add \"%s\" at the end.\n",
		       extension);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		bool asked = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");

		fputs(usage, asked ? stdout : stderr);
		return asked ? EXIT_SUCCESS : 2;
	}

	/* A GPU's driver may crash, and the lines before that should not be lost. */
	setlinebuf(stdout);
	check_kvm();
	check_render_node();
	check_udmabuf();
	check_virglrenderer();
	check_egl();
	check_vulkan();
	print_command_line();
	return unmet ? EXIT_FAILURE : EXIT_SUCCESS;
}
