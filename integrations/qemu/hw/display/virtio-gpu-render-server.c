/*
 * Virtio GPU: virglrenderer's server for Venus, in a sandboxed QEMU
 *
 * The sandbox closes before any device exists, so the command line has to tell
 * whether a server is needed. The server ends when its socket is closed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/config-file.h"
#include "qemu/option.h"
#include "qemu/sockets.h"
#include "qapi/error.h"
#include "qapi/util.h"
#include "qobject/qdict.h"
#include "virtio-gpu-render-server.h"

#define SERVER_PATH "/usr/libexec/virgl_render_server"

static int server_socket = -1;

static int has_venus(void *opaque, QemuOpts *device, Error **errp)
{
    bool venus = false;

    qapi_bool_parse("venus", qemu_opt_get(device, "venus") ?: "off", &venus,
                    NULL);
    return venus;
}

bool virtio_gpu_render_server_needed(GPtrArray *json_devices)
{
    for (int i = 0; i < json_devices->len; i++) {
        if (qdict_get_try_bool(json_devices->pdata[i], "venus", false)) {
            return true;
        }
    }
    return qemu_opts_foreach(qemu_find_opts("device"), has_venus, NULL, NULL);
}

bool virtio_gpu_render_server_start(Error **errp)
{
    const char *argv[] = {
        getenv("RENDER_SERVER_EXEC_PATH") ?: SERVER_PATH, "--socket-fd=0", NULL,
    };
    g_autoptr(GError) error = NULL;
    int ends[2];

    if (qemu_socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends)) {
        error_setg_errno(errp, errno, "venus: no socket for the server");
        return false;
    }

    /* This keeps all other files of QEMU's from the server. */
    if (!g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, NULL,
                                ends[1], -1, -1, &error)) {
        error_setg(errp, "venus: %s", error->message);
        g_clear_fd(&ends[0], NULL);
    }
    close(ends[1]);
    server_socket = ends[0];
    return server_socket >= 0;
}

int virtio_gpu_render_server_take(void *cookie, uint32_t version)
{
    int fd = server_socket;

    server_socket = -1;
    return fd;
}
