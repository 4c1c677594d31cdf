// SPDX-License-Identifier: GPL-2.0-only
/* Device nodes, the kernel's limits and packages. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>

#include "check.h"

#define RENDER_SERVER	"/usr/libexec/virgl_render_server"
#define STATUS_FORMAT	"'${db:Status-Status} ${source:Upstream-Version}\\n'"
#define UDMABUF_LIMITS	"/sys/module/udmabuf/parameters/"
/* Of a 3840x2160 frame with four bytes to a pixel, whose pages are all apart. */
#define FRAME_MIB	32
#define FRAME_PAGES	8100

/* @if_absent is the fix for a node that is not there. */
static bool check_node(const char *path, enum need need, const char *if_absent)
{
	int fd = open(path, O_RDWR | O_CLOEXEC), error = errno;
	const char *fix = if_absent;
	struct group *group;
	struct stat node;
	char text[256];

	if (fd >= 0) {
		close(fd);
		return check(true, need, NULL, "%s", path);
	}

	if (error == EACCES && !stat(path, &node)) {
		group = node.st_gid && (node.st_mode & 0020) ? getgrgid(node.st_gid) : NULL;
		if (group)
			snprintf(text, sizeof(text), "sudo usermod -aG %s $USER, and log in again",
				 group->gr_name);
		else
			snprintf(text, sizeof(text), "sudo setfacl -m u:$USER:rw %s", path);
		fix = text;
	}
	return check(false, need, fix, "%s (%s)", path, strerror(error));
}

void check_kvm(void)
{
	check_node("/dev/kvm", NEED_KVM, "switch virtualization on in the machine's firmware");
}

/* A display on X11 or Wayland draws without one, but cannot allocate or rank layouts. */
void check_render_node(void)
{
	glob_t nodes;
	size_t chosen = 0;

	glob("/dev/dri/renderD*", GLOB_NOCHECK, NULL, &nodes);
	for (size_t i = nodes.gl_pathc; i--;)
		if (!access(nodes.gl_pathv[i], R_OK | W_OK))
			chosen = i;
	check_node(nodes.gl_pathv[chosen], NEED_ZERO_COPY,
		   "install the kernel driver and the firmware of the host's GPU");
	globfree(&nodes);
}

static void check_limit(const char *name, int least, int advised)
{
	char path[128], fix[256];
	int value = 0;
	FILE *file;

	snprintf(path, sizeof(path), UDMABUF_LIMITS "%s", name);
	file = fopen(path, "r");
	if (!file)
		return;

	snprintf(fix, sizeof(fix),
		 "a 4K frame may have to be copied; put udmabuf.%s=%d on the kernel's command line",
		 name, advised);
	if (fscanf(file, "%d", &value) == 1)
		check(value >= least, NEED_NOTHING, fix, "udmabuf's %s is %d", name, value);
	fclose(file);
}

void check_udmabuf(void)
{
	if (!check_node("/dev/udmabuf", NEED_BLOBS,
			"sudo modprobe udmabuf, or boot a kernel with CONFIG_UDMABUF"))
		return;

	check_limit("size_limit_mb", FRAME_MIB, 256);
	check_limit("list_limit", FRAME_PAGES, 65536);
}

/* The library has no call that tells its version. */
void check_virglrenderer(void)
{
	FILE *query = popen("dpkg-query -Wf " STATUS_FORMAT " libvirglrenderer1 2>/dev/null", "r");
	char version[32];
	bool found;

	found = query && fscanf(query, "installed %31s", version) == 1;
	if (query)
		pclose(query);

	if (!found)
		check(false, NEED_GL, "sudo apt-get install qemu-system-modules-opengl",
		      "Debian's package of virglrenderer");
	else
		check(strverscmp(version, "1.1.2") >= 0, NEED_NOTHING,
		      "fences wait for a timer; upgrade libvirglrenderer1 to 1.1.2 when you can",
		      "virglrenderer %s", version);

	check(!access(RENDER_SERVER, X_OK), NEED_VENUS, "sudo apt-get install virgl-server",
	      "virglrenderer's server for Venus");
}
