// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded into any QEMU, this notes when its window gets a new picture. */
#include <dlfcn.h>

#include "stamp.h"

void SDL_GL_SwapWindow(void *window)
{
	/* Debian's QEMU loads SDL with a module, where RTLD_NEXT does not look. */
	static void (*swap)(void *window);

	swap = swap ?: dlsym(dlopen("libSDL2-2.0.so.0", RTLD_LAZY), __func__);
	stamp("display");
	swap(window);
}
