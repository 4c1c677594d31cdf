// SPDX-License-Identifier: GPL-2.0-only
/* Mesa's virgl and Venus drivers. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <drm_fourcc.h>
#include <gbm.h>
#include <xf86drmMode.h>

#include "buffers.h"
#include "stall.h"
#include "vulkan.h"

/* One draw for each pixel: more jobs than either driver holds at a time. */
#define WIDTH		128
#define HEIGHT		36
#define PIXELS		(WIDTH * HEIGHT)
#define WHITE		0xffffffff
/* Longer than the default of job_timeout_ms. */
#define LONG_JOB_MS	75000
/* Enough for a waiting draw to last many seconds, should nobody end it. */
#define WAITING_LAYERS	50
#define SOME_POLLS_MS	200

static const char vertex_shader[] =
	"#version 330\n"
	"uniform vec2 size;\n"
	"void main() {\n"
	"	vec2 pixel = vec2(gl_VertexID % int(size.x), gl_VertexID / int(size.x));\n"
	"	gl_Position = vec4((pixel + 0.5) / size * 2 - 1, 0, 1);\n"
	"}\n";
static const char fragment_shader[] =
	"#version 330\n"
	"out vec4 colour;\n"
	"void main() { colour = vec4(1); }\n";
/* Each fragment waits for the guest, but not for ever. */
static const char waiting_vertex_shader[] =
	"#version 430\n"
	"void main() {\n"
	"	gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1);\n"
	"}\n";
static const char waiting_fragment_shader[] =
	"#version 430\n"
	"layout(binding = 0) volatile coherent buffer mailbox { uint begun, wanted, seen; };\n"
	"out vec4 colour;\n"
	"void main() {\n"
	"	begun = 1;\n"
	"	for (int i = 0; i < 50000 && wanted == 0; i++);\n"
	"	seen = wanted;\n"
	"	colour = vec4(1);\n"
	"}\n";

static EGLDisplay display;
static atomic_int progress;

static void add_shader(GLuint program, GLenum type, const char *source)
{
	GLuint shader = glCreateShader(type);

	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

static GLuint use_program(const char *vertex, const char *fragment)
{
	GLuint program = glCreateProgram();

	add_shader(program, GL_VERTEX_SHADER, vertex);
	add_shader(program, GL_FRAGMENT_SHADER, fragment);
	glLinkProgram(program);
	glUseProgram(program);
	return program;
}

static void gl_open(void)
{
	struct gbm_device *gbm = gbm_create_device(virtgpu_open());
	GLuint program, name;
	EGLContext context;

	igt_assert(gbm);
	display = eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, gbm, NULL);
	igt_assert(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
	context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
	igt_assert(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
	igt_assert(strstr((const char *)glGetString(GL_RENDERER), "virgl"));

	glGenRenderbuffers(1, &name);
	glBindRenderbuffer(GL_RENDERBUFFER, name);
	glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, WIDTH, HEIGHT);
	glBindFramebuffer(GL_FRAMEBUFFER, 1);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
	glViewport(0, 0, WIDTH, HEIGHT);

	program = use_program(vertex_shader, fragment_shader);
	glUniform2f(glGetUniformLocation(program, "size"), WIDTH, HEIGHT);

	/* The first draw compiles the shaders, which would look like being stuck. */
	glDrawArrays(GL_POINTS, 0, 1);
	glClear(GL_COLOR_BUFFER_BIT);
	glFinish();
	igt_assert(glGetError() == GL_NO_ERROR);
}

static void expect_all_drawn(const uint32_t *pixels)
{
	int missing = 0;

	for (int i = 0; i < PIXELS; i++)
		missing += pixels[i] != WHITE;
	igt_assert_f(!missing, "%d of %d pixels were not drawn\n", missing, PIXELS);
}

static void read_and_expect_all_drawn(void)
{
	static uint32_t pixels[PIXELS];

	glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
	expect_all_drawn(pixels);
}

static void draw_one_by_one(void (*release)(void))
{
	pthread_t thread = release_when_stuck(&progress, release);

	for (; progress < PIXELS; progress++) {
		glDrawArrays(GL_POINTS, progress, 1);
		glFlush();
	}
	pthread_join(thread, NULL);
	read_and_expect_all_drawn();
}

CASE(gl_draws_under_stalled_host, VIRGL)
{
	gl_open();
	host_stall();
	draw_one_by_one(host_resume);
}

CASE(gl_draws_behind_vulkan_job, VENUS)
{
	EGLAttrib fence[] = { EGL_SYNC_NATIVE_FENCE_FD_ANDROID, vulkan_job_start(), EGL_NONE };
	EGLSync sync;

	gl_open();
	sync = eglCreateSync(display, EGL_SYNC_NATIVE_FENCE_ANDROID, fence);
	igt_assert(sync && eglWaitSync(display, sync, 0));
	draw_one_by_one(vulkan_job_end);
}

/* Compositors try such imports, and fall back to a copy if they fail. */
static bool try_import(int dmabuf, uint32_t format, uint32_t pitch)
{
	void (*bind_image)(GLenum target, EGLImage image);
	EGLAttrib attributes[] = {
		EGL_WIDTH, WIDTH, EGL_HEIGHT, HEIGHT, EGL_LINUX_DRM_FOURCC_EXT, format,
		EGL_DMA_BUF_PLANE0_FD_EXT, dmabuf, EGL_DMA_BUF_PLANE0_OFFSET_EXT, 0,
		EGL_DMA_BUF_PLANE0_PITCH_EXT, pitch, EGL_NONE,
	};
	EGLImage image;
	GLuint texture;

	image = eglCreateImage(display, EGL_NO_CONTEXT, EGL_LINUX_DMA_BUF_EXT, NULL, attributes);
	if (!image)
		return false;

	bind_image = (void *)eglGetProcAddress("glEGLImageTargetTexture2DOES");
	glGenTextures(1, &texture);
	glBindTexture(GL_TEXTURE_2D, texture);
	bind_image(GL_TEXTURE_2D, image);
	glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 0, 0, 1, 1);
	glFlush();
	return true;
}

CASE(gl_draws_after_udmabuf, VIRGL)
{
	gl_open();
	try_import(udmabuf_of_size(8 * PAGE, 0), DRM_FORMAT_XRGB8888, WIDTH * 4);
	glDrawArrays(GL_POINTS, 0, PIXELS);
	read_and_expect_all_drawn();
}

CASE(gl_draws_after_dumb_buffers, VIRGL)
{
	uint32_t pitch;
	struct bo dumb = virtgpu_dumb(open_for(DUMB), WIDTH, HEIGHT, 32, &pitch);
	uint64_t size;

	gl_open();
	igt_assert(try_import(bo_export(&dumb), DRM_FORMAT_XRGB8888, pitch));
	if (!drmModeCreateDumbBuffer(dumb.fd, WIDTH, HEIGHT, 8, 0, &dumb.handle, &pitch, &size))
		try_import(bo_export(&dumb), DRM_FORMAT_R8, pitch);
	glDrawArrays(GL_POINTS, 0, PIXELS);
	read_and_expect_all_drawn();
}

CASE(gl_persistent_buffer, VIRGL)
{
	const GLbitfield flags = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
	const uint32_t *pixels;

	gl_open();
	glBindBuffer(GL_PIXEL_PACK_BUFFER, 1);
	glBufferStorage(GL_PIXEL_PACK_BUFFER, PIXELS * sizeof(*pixels), NULL, flags);
	pixels = glMapBufferRange(GL_PIXEL_PACK_BUFFER, 0, PIXELS * sizeof(*pixels), flags);
	igt_assert(pixels);
	glDrawArrays(GL_POINTS, 0, PIXELS);
	glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
	glFinish();
	expect_all_drawn(pixels);
}

/* The draw lasts until this ends it, so the test does not race the clock. */
static void gl_fence_waits_for_draw(long beside_venus)
{
	const GLbitfield flags = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT |
				 GL_MAP_COHERENT_BIT;
	EGLint (*export_fence)(EGLDisplay display, EGLSync sync);
	int venus = beside_venus ? open_for(VENUS_BLOB) : -1, fence;
	struct { atomic_uint begun, wanted, seen; } *mailbox;
	EGLSync sync;

	gl_open();
	use_program(waiting_vertex_shader, waiting_fragment_shader);
	glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, 1);
	glBufferStorage(GL_SHADER_STORAGE_BUFFER, PAGE, NULL, flags);
	mailbox = glMapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, PAGE, flags);
	igt_assert(mailbox);
	memset(mailbox, 0, PAGE);

	glDrawArraysInstanced(GL_TRIANGLES, 0, 3, WAITING_LAYERS);
	sync = eglCreateSync(display, EGL_SYNC_NATIVE_FENCE_ANDROID, NULL);
	glFlush();
	export_fence = (void *)eglGetProcAddress("eglDupNativeFenceFDANDROID");
	fence = checked(export_fence(display, sync));
	wait_until(mailbox->begun);

	if (beside_venus)
		fence_finish(virtgpu_exec_fenced(venus, (struct drm_virtgpu_execbuffer){
			.flags = VIRTGPU_EXECBUF_RING_IDX,
		}));
	if (is_readable(fence, SOME_POLLS_MS)) {
		mailbox->wanted = 1;
		usleep(SOME_POLLS_MS * 1000);
		igt_assert_f(!mailbox->seen, "the fence has signalled during its draw\n");
		igt_assert_f(false, "the host has finished the draw at once\n");
	}
	mailbox->wanted = 1;
	fence_finish(fence);
	igt_assert(mailbox->seen);
}

VARIANT(gl_fence_waits_for_draw, _alone, VIRGL, false)
VARIANT(gl_fence_waits_for_draw, _beside_venus, VENUS, true)

CASE(vulkan_long_job, VENUS | SLOW)
{
	int fence = vulkan_job_start();

	igt_assert(!is_readable(fence, LONG_JOB_MS));
	vulkan_job_end();
	fence_finish(fence);
}
