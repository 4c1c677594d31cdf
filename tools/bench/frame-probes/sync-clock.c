// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the end of a PCI device's configuration, and prints the guest's time before and
 * after each read. QEMU's trace has the host's time, which lies between the two.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "stamp.h"

#define READS		16
#define LAST_WORD	0xfc

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	uint32_t word;

	for (int i = 0; i < READS; i++) {
		double before = seconds_now();

		if (pread(fd, &word, sizeof(word), LAST_WORD) != sizeof(word))
			errx(2, "usage: sync-clock /sys/bus/pci/devices/DEVICE/config");
		printf("%.6f sync %.6f\n", before, seconds_now());
	}
	return 0;
}
