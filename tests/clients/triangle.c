// SPDX-License-Identifier: GPL-2.0-only
/* A Direct3D 11 program, for Wine, that draws a turning, shaded triangle. */
#define COBJMACROS
#include <fcntl.h>
#include <getopt.h>
#include <io.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>
#include <initguid.h>
#include <d3d11.h>
#include <d3dcompiler.h>

#include "scene.h"

#define PIXEL_FORMAT	DXGI_FORMAT_B8G8R8A8_UNORM
#define HOLD_PERIOD_MS	250
#define SPACE_MS	90
/* In units of 100 ns. */
#define UNIX_EPOCH	116444736000000000ULL
/* The first frames compile shaders, and are not timed. */
#define WARM_UP_FRAMES	3

#define MUST(call)	must(call, #call)

static const char usage[] =
	"usage: triangle.exe [OPTION...]\n"
	"\n"
	"  --size WxH             of the window; default: the whole screen\n"
	"  --frames N             stop after N frames; default: never\n"
	"  --check                read each frame back and compare it with what is expected\n"
	"  --hold                 go on showing the last frame, and count how often\n"
	"  --shrink FILE          have half the width and height while FILE exists\n"
	"  --spaced FILE          while FILE exists, print each Present's time, and pause after it\n"
	"  --fps SECONDS          draw for that long, unthrottled, and print the rate; then\n"
	"                         again with a readback in each frame, and with a query\n";

static const char shaders[] =
	"cbuffer frame { float2 scale; float angle; float radius; float falloff; };\n"
	"struct vertex {\n"
	"	float4 position : SV_Position;\n"
	"	float3 weight : COLOR;\n"
	"	float2 place : TEXCOORD;\n"
	"};\n"
	"vertex vertex_main(float3 weight : COLOR)\n"
	"{\n"
	"	float a = angle + radians(dot(weight, float3(0, 120, 240)));\n"
	"	vertex v;\n"
	"	v.place = radius * float2(sin(a), cos(a));\n"
	"	v.position = float4(v.place * scale, 0, 1);\n"
	"	v.weight = weight;\n"
	"	return v;\n"
	"}\n"
	"float4 pixel_main(vertex v) : SV_Target\n"
	"{\n"
	"	float light = 1 - falloff * dot(v.place, v.place);\n"
	"	return float4(light * sqrt(saturate(v.weight)), 1);\n"
	"}\n";

struct constants {
	float scale[2], angle, radius, falloff, pad[3];
};

enum wait { WAIT_NONE, WAIT_READBACK, WAIT_QUERY };

struct options {
	int width, height, frames;
	bool check, hold;
	double seconds;
	const char *shrink, *spaced;
};

struct renderer {
	int width, height;
	HWND window;
	ID3D11Device *device;
	ID3D11DeviceContext *context;
	IDXGISwapChain *swapchain;
	ID3D11Resource *back_buffer;
	ID3D11RenderTargetView *target;
	ID3D11Texture2D *staging;
	ID3D11Buffer *constants;
	ID3D11Query *query;
};

static void must(HRESULT result, const char *call)
{
	if (FAILED(result)) {
		fprintf(stderr, "%s: error %#lx\n", call, result);
		exit(EXIT_FAILURE);
	}
}

static LRESULT CALLBACK on_message(HWND window, UINT message, WPARAM wparam, LPARAM lparam)
{
	if (message == WM_CLOSE || (message == WM_KEYDOWN && wparam == VK_ESCAPE))
		exit(EXIT_SUCCESS);
	return DefWindowProcA(window, message, wparam, lparam);
}

static HWND create_window(int width, int height)
{
	WNDCLASSA class = { .lpfnWndProc = on_message, .lpszClassName = "triangle" };
	HWND window;

	RegisterClassA(&class);
	window = CreateWindowA(class.lpszClassName, "Direct3D 11", WS_POPUP | WS_VISIBLE, 0, 0,
			       width, height, NULL, NULL, NULL, NULL);
	must(window ? S_OK : E_FAIL, "CreateWindow");
	return window;
}

static void create_device(struct renderer *r)
{
	const D3D_FEATURE_LEVEL level = D3D_FEATURE_LEVEL_11_0;
	DXGI_SWAP_CHAIN_DESC swapchain = {
		.BufferDesc = { .Width = r->width, .Height = r->height, .Format = PIXEL_FORMAT },
		.SampleDesc.Count = 1,
		.BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
		.BufferCount = 1,
		.OutputWindow = r->window,
		.Windowed = TRUE,
	};

	MUST(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, &level, 1,
					   D3D11_SDK_VERSION, &swapchain, &r->swapchain,
					   &r->device, NULL, &r->context));
}

static void take_back_buffer(struct renderer *r)
{
	const D3D11_VIEWPORT viewport = { .Width = r->width, .Height = r->height, .MaxDepth = 1 };

	MUST(IDXGISwapChain_GetBuffer(r->swapchain, 0, &IID_ID3D11Resource,
				      (void **)&r->back_buffer));
	MUST(ID3D11Device_CreateRenderTargetView(r->device, r->back_buffer, NULL, &r->target));
	ID3D11DeviceContext_RSSetViewports(r->context, 1, &viewport);
}

/* Wine makes a window fullscreen if it covers the screen. */
static void resize(struct renderer *r, int width, int height)
{
	r->width = width;
	r->height = height;
	ID3D11DeviceContext_OMSetRenderTargets(r->context, 0, NULL, NULL);
	ID3D11RenderTargetView_Release(r->target);
	ID3D11Resource_Release(r->back_buffer);
	SetWindowPos(r->window, NULL, 0, 0, width, height, SWP_NOZORDER);
	MUST(IDXGISwapChain_ResizeBuffers(r->swapchain, 0, width, height, PIXEL_FORMAT, 0));
	take_back_buffer(r);
}

static void print_adapter(struct renderer *r)
{
	DXGI_ADAPTER_DESC description;
	IDXGIAdapter *adapter;
	IDXGIDevice *device;

	MUST(ID3D11Device_QueryInterface(r->device, &IID_IDXGIDevice, (void **)&device));
	MUST(IDXGIDevice_GetAdapter(device, &adapter));
	MUST(IDXGIAdapter_GetDesc(adapter, &description));
	printf("adapter: %ls\n", description.Description);
	fflush(stdout);
	IDXGIAdapter_Release(adapter);
	IDXGIDevice_Release(device);
}

struct bytecode {
	const void *data;
	size_t size;
};

static struct bytecode compile(const char *entry, const char *profile)
{
	ID3DBlob *code, *errors = NULL;
	HRESULT result;

	result = D3DCompile(shaders, strlen(shaders), NULL, NULL, NULL, entry, profile, 0, 0,
			    &code, &errors);
	if (errors)
		fputs(ID3D10Blob_GetBufferPointer(errors), stderr);
	must(result, entry);
	return (struct bytecode){ ID3D10Blob_GetBufferPointer(code),
				  ID3D10Blob_GetBufferSize(code) };
}

static void set_shaders(struct renderer *r)
{
	const D3D11_INPUT_ELEMENT_DESC input = {
		.SemanticName = "COLOR",
		.Format = DXGI_FORMAT_R32G32B32_FLOAT,
	};
	struct bytecode vs = compile("vertex_main", "vs_4_0");
	struct bytecode ps = compile("pixel_main", "ps_4_0");
	ID3D11VertexShader *vertex_shader;
	ID3D11PixelShader *pixel_shader;
	ID3D11InputLayout *layout;

	MUST(ID3D11Device_CreateVertexShader(r->device, vs.data, vs.size, NULL, &vertex_shader));
	MUST(ID3D11Device_CreatePixelShader(r->device, ps.data, ps.size, NULL, &pixel_shader));
	MUST(ID3D11Device_CreateInputLayout(r->device, &input, 1, vs.data, vs.size, &layout));
	ID3D11DeviceContext_VSSetShader(r->context, vertex_shader, NULL, 0);
	ID3D11DeviceContext_PSSetShader(r->context, pixel_shader, NULL, 0);
	ID3D11DeviceContext_IASetInputLayout(r->context, layout);
}

static ID3D11Buffer *create_buffer(struct renderer *r, UINT bind, const void *data, UINT size)
{
	const D3D11_BUFFER_DESC description = { .ByteWidth = size, .BindFlags = bind };
	const D3D11_SUBRESOURCE_DATA contents = { .pSysMem = data };
	ID3D11Buffer *buffer;

	MUST(ID3D11Device_CreateBuffer(r->device, &description, data ? &contents : NULL, &buffer));
	return buffer;
}

static void set_geometry(struct renderer *r)
{
	static const float corners[3][3] = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } };
	const UINT stride = sizeof(corners[0]), offset = 0;
	ID3D11Buffer *vertices;

	vertices = create_buffer(r, D3D11_BIND_VERTEX_BUFFER, corners, sizeof(corners));
	r->constants = create_buffer(r, D3D11_BIND_CONSTANT_BUFFER, NULL, sizeof(struct constants));
	ID3D11DeviceContext_IASetVertexBuffers(r->context, 0, 1, &vertices, &stride, &offset);
	ID3D11DeviceContext_IASetPrimitiveTopology(r->context,
						   D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
	ID3D11DeviceContext_VSSetConstantBuffers(r->context, 0, 1, &r->constants);
	ID3D11DeviceContext_PSSetConstantBuffers(r->context, 0, 1, &r->constants);
}

static void prepare_waits(struct renderer *r)
{
	const D3D11_QUERY_DESC query = { .Query = D3D11_QUERY_EVENT };
	const D3D11_TEXTURE2D_DESC staging = {
		.Width = r->width,
		.Height = r->height,
		.MipLevels = 1,
		.ArraySize = 1,
		.Format = PIXEL_FORMAT,
		.SampleDesc.Count = 1,
		.Usage = D3D11_USAGE_STAGING,
		.CPUAccessFlags = D3D11_CPU_ACCESS_READ,
	};

	MUST(ID3D11Device_CreateTexture2D(r->device, &staging, NULL, &r->staging));
	MUST(ID3D11Device_CreateQuery(r->device, &query, &r->query));
}

static void draw(struct renderer *r, int frame)
{
	const float background[4] = {
		red(TRIANGLE_BACKGROUND) / 255.0, green(TRIANGLE_BACKGROUND) / 255.0,
		blue(TRIANGLE_BACKGROUND) / 255.0, 1,
	};
	const float side = fminf(r->width, r->height);
	const struct constants constants = {
		.scale = { side / r->width, side / r->height },
		.angle = triangle_angle(frame),
		.radius = TRIANGLE_RADIUS,
		.falloff = TRIANGLE_FALLOFF,
	};

	ID3D11DeviceContext_UpdateSubresource(r->context, (ID3D11Resource *)r->constants, 0, NULL,
					      &constants, 0, 0);
	ID3D11DeviceContext_OMSetRenderTargets(r->context, 1, &r->target, NULL);
	ID3D11DeviceContext_ClearRenderTargetView(r->context, r->target, background);
	ID3D11DeviceContext_Draw(r->context, 3, 0);
}

static void present(struct renderer *r, bool vsync)
{
	MSG message;

	MUST(IDXGISwapChain_Present(r->swapchain, vsync, 0));
	while (PeekMessageA(&message, NULL, 0, 0, PM_REMOVE))
		DispatchMessageA(&message);
}

static void read_back(struct renderer *r, struct image *image)
{
	ID3D11Resource *staging = (ID3D11Resource *)r->staging;
	D3D11_MAPPED_SUBRESOURCE map;

	ID3D11DeviceContext_CopyResource(r->context, staging, r->back_buffer);
	MUST(ID3D11DeviceContext_Map(r->context, staging, 0, D3D11_MAP_READ, 0, &map));
	for (int y = 0; y < r->height; y++)
		memcpy(image->pixels + y * r->width, (char *)map.pData + y * map.RowPitch,
		       r->width * sizeof(*image->pixels));
	ID3D11DeviceContext_Unmap(r->context, staging, 0);
}

static void wait_for_query(struct renderer *r)
{
	ID3D11Asynchronous *query = (ID3D11Asynchronous *)r->query;
	HRESULT result;

	ID3D11DeviceContext_End(r->context, query);
	while ((result = ID3D11DeviceContext_GetData(r->context, query, NULL, 0, 0)) == S_FALSE)
		SwitchToThread();
	must(result, "GetData");
}

static struct image new_image(struct renderer *r)
{
	struct image image = { .width = r->width, .height = r->height };

	image.pixels = calloc(r->width * r->height, sizeof(*image.pixels));
	must(image.pixels ? S_OK : E_OUTOFMEMORY, "calloc");
	return image;
}

static void check_frame(struct renderer *r, int frame)
{
	struct image seen = new_image(r), expected = new_image(r);

	read_back(r, &seen);
	draw_triangle(&expected, frame);
	if (!image_matches(&seen, &expected, TRIANGLE_TOLERANCE)) {
		fprintf(stderr, "the readback of frame %d is wrong\n", frame);
		exit(EXIT_FAILURE);
	}
	free(seen.pixels);
	free(expected.pixels);
}

static double now(void)
{
	LARGE_INTEGER count, frequency;

	QueryPerformanceCounter(&count);
	QueryPerformanceFrequency(&frequency);
	return (double)count.QuadPart / frequency.QuadPart;
}

static void measure(struct renderer *r, double seconds, enum wait wait, const char *name)
{
	struct image image = new_image(r);
	double start;
	int frames;

	for (int i = 0; i < WARM_UP_FRAMES; i++) {
		draw(r, i);
		check_frame(r, i);
		present(r, false);
	}

	printf("timing %s\n", name);
	fflush(stdout);
	start = now();
	for (frames = 0; now() - start < seconds; frames++) {
		draw(r, frames);
		if (wait == WAIT_READBACK)
			read_back(r, &image);
		else if (wait == WAIT_QUERY)
			wait_for_query(r);
		present(r, false);
	}
	/* Frames that are still queued have not been drawn. */
	wait_for_query(r);
	seconds = now() - start;
	printf("%d frames in %.4f s: %.2f a second\n", frames, seconds, frames / seconds);
	fflush(stdout);
	free(image.pixels);
}

static int size_divisor(const struct options *options)
{
	return options->shrink && !access(options->shrink, F_OK) ? 2 : 1;
}

static void present_spaced(struct renderer *r)
{
	ULONGLONG time;

	GetSystemTimePreciseAsFileTime((FILETIME *)&time);
	present(r, true);
	printf("%.6f present\n", (time - UNIX_EPOCH) / 1e7);
	fflush(stdout);
	Sleep(SPACE_MS);
}

static void animate(struct renderer *r, const struct options *options)
{
	for (int frame = 0; frame != options->frames; frame++) {
		draw(r, frame);
		if (options->check)
			check_frame(r, frame);
		if (options->spaced && !access(options->spaced, F_OK))
			present_spaced(r);
		else
			present(r, true);
	}
	printf("%s: %d frames\n", options->check ? "checked" : "drawn", options->frames);
	fflush(stdout);

	for (int held = 1; options->hold; held++) {
		int divisor = size_divisor(options);

		if (r->width != options->width / divisor)
			resize(r, options->width / divisor, options->height / divisor);
		draw(r, options->frames - 1);
		present(r, true);
		printf("held: %d\n", held);
		fflush(stdout);
		Sleep(HOLD_PERIOD_MS);
	}
}

static bool parse_option(struct options *o, int option)
{
	switch (option) {
	case 's':
		return sscanf(optarg, "%dx%d", &o->width, &o->height) == 2 &&
		       o->width > 0 && o->height > 0;
	case 'n':
		o->frames = atoi(optarg);
		return o->frames > 0;
	case 'c':
		o->check = true;
		return true;
	case 'h':
		o->hold = true;
		return true;
	case 'k':
		o->shrink = optarg;
		return true;
	case 'p':
		o->spaced = optarg;
		return true;
	case 'f':
		o->seconds = atof(optarg);
		return o->seconds > 0;
	default:
		return false;
	}
}

static bool parse_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "size", required_argument, NULL, 's' },
		{ "frames", required_argument, NULL, 'n' },
		{ "check", no_argument, NULL, 'c' },
		{ "hold", no_argument, NULL, 'h' },
		{ "shrink", required_argument, NULL, 'k' },
		{ "spaced", required_argument, NULL, 'p' },
		{ "fps", required_argument, NULL, 'f' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "", known, NULL)) != -1)
		if (!parse_option(options, option))
			return false;
	return optind == argc;
}

int main(int argc, char **argv)
{
	struct options options = { .frames = -1 };
	struct renderer r = {};

	if (!parse_options(&options, argc, argv)) {
		fputs(usage, stderr);
		return 2;
	}
	_setmode(_fileno(stdout), _O_BINARY);

	options.width = options.width ?: GetSystemMetrics(SM_CXSCREEN);
	options.height = options.height ?: GetSystemMetrics(SM_CYSCREEN);
	r.width = options.width / size_divisor(&options);
	r.height = options.height / size_divisor(&options);
	r.window = create_window(r.width, r.height);
	create_device(&r);
	take_back_buffer(&r);
	print_adapter(&r);
	set_shaders(&r);
	set_geometry(&r);
	prepare_waits(&r);

	if (options.seconds) {
		measure(&r, options.seconds, WAIT_NONE, "free");
		measure(&r, options.seconds, WAIT_READBACK, "readback");
		measure(&r, options.seconds, WAIT_QUERY, "query");
	} else {
		animate(&r, &options);
	}
	return EXIT_SUCCESS;
}
