/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The reference host's control protocol, and a client for it (hostctl.c).
 *
 * A request is a line of words. The answer is a line too: "ok", followed by any
 * NAME=VALUE fields, or "error MESSAGE". A first word that starts with '@' is
 * repeated in front of the answer. Numbers are decimal or 0x hexadecimal. The
 * host answers even while the device is stalled.
 *
 * Looking
 *   counters               all of them; see below
 *   violation              text=, the latest, excused or not
 *   has KEY=VALUE...       value=1 if these settings hold, and did when the driver bound
 *   context ID|NAME        id= capset= attached= fences= rings= dead=
 *   resource ID            blob_mem= (0: classic) size= mapped= offset= contexts= backing=
 *                          kept= (it is from before a reset)
 *   peek ID OFFSET         value=, 32 bits of a resource
 *   mark TAG               a record of the log of marks
 *   log marks|commands|frames FROM
 *                          next= and records from the FROMth on, as fit in a line;
 *                          the fields of the structures below, joined by commas
 *   clear                  empties the logs, which keep 65536 records each
 *   record [FILE]          from now on, writes a line to FILE for each new kind of command,
 *                          flag, format or use of a field; without FILE, stops
 *   scanout N              enabled= resource= width= height= x= y= format= modifier= pitch=
 *                          frames= cursor= (its resource) cursor_x= cursor_y= hot_x= hot_y=
 *                          overlay= (its resource) gamma= (1 with a table)
 *   pixel N X Y            value=0xRRGGBB
 *   checksum N             value= (see testdev_picture_sum()) bytes= (read to decode it)
 *   compare N PICTURE SEED different= (pixels) error= (the largest, in one channel)
 *   png N FILE             FILE is relative to the host's working directory
 * A picture changes source at a flush and is read when asked for. It includes the
 * overlay, gamma, and the cursor, premultiplied, with its top left corner at
 * (cursor_x, cursor_y), as Linux sends it; the pointer is at that plus the hotspot.
 *
 * Acting
 *   open GATE [LAST]       opens a gate, or all up to LAST; "close" likewise
 *   release                ends every present wait of a job: HANG, GATE, DELAY, polls
 *                          and event fences, with an ARM or not
 *   fire TOKEN [COUNT]     fires the event in every context that has registered it
 *   message ID|NAME        answers the poll of a cross-domain context
 *   display N WIDTH HEIGHT plugs or resizes a scanout; "display N off" unplugs it
 *   present [COUNT]        shows held flushes (pace=hold), by default all; count=
 *   set KEY=VALUE...       see below
 *   defaults               start-up settings, no faults, "release", "present", gates
 *                          closed, displays as at start; counters and logs stay
 *
 * Faults. TYPE is a command's number, its name in lower case (resource_create_blob,
 * submit_3d, get_layout, neptune_set_scanout, ...) or "any". COUNT may be "all";
 * 0 cancels.
 *   stall [MS], resume     takes no command and answers none; outlasts a reset
 *   refuse TYPE COUNT [RESPONSE]
 *                          not carried out; ERR_OUT_OF_MEMORY by default. Commands
 *                          that depend on a refused one fail, and are no violation
 *   lie TYPE COUNT HOW     carried out, but the reply is: empty (length 0), short (less
 *                          than a header), header (nothing behind it), long (length
 *                          beyond the buffer), unknown (type), fence (wrong id) or
 *                          noise (random bytes behind the header)
 *   fuzz SEED PERCENT      lies, refuses or reorders at random
 *   reorder COUNT          collects that many replies (for 200 ms at most) and sends
 *                          them last first
 *   drop-interrupts COUNT
 *   bad-used-id            puts an id that does not exist in the used ring, and is
 *                          dead until a reset
 *   crash ID|NAME|all      a context's worker: its rings turn FATAL, its fences retire
 *                          as successes, and its later jobs do not run
 * After a lie about a command that changes state, the guest cannot know that state:
 * violations are excused until the next reset.
 *
 * Settings, also taken on the command line. The first value is the default.
 *   garbage=0|1            excuses faults of streams and of other arguments that
 *                          userspace chooses and the kernel cannot check
 *   lenient=0|1            excuses the rules that the in-tree driver breaks
 *   seed=1                 of random delays
 *   event_ms=30000         when a paired event fence expires
 *   wait_ms=250            when a WAIT is given up
 *   poll_ms=0              retires fences only this often and at each kick, as QEMU
 *                          does with 10; also hides F_PROMPT_FENCES at the next bind
 *   pace=0|HZ|hold         shows and answers fenced flushes at once, at this rate, or
 *                          on "present"; meanwhile the old buffer is still read
 *   display_mhz=0          the display's rate in mHz, such as 59940, for which PRESENT
 *                          waits; also hides F_ON_DEMAND at the next bind
 *   watch=0|1              counts "overwrites": blobs that changed between their
 *                          flush and the answer to the flush that replaced them
 *   decode=lazy|eager      eager decodes the frame at each flush
 * Habits of other hosts:
 *   remap=yes|refuse|empty a second MAP_BLOB of a blob without SHAREABLE works, is
 *                          refused, or is answered OK with nothing mapped
 *   page=4096              refuses to map at an offset or a size that is no multiple
 *                          of this, and does not announce it
 *   ringless=always|virgl  with virgl, a ringless fence is answered only if virgl=1
 *   fence_ids=any|rising   with rising, a fence is answered on arrival unless its id is
 *                          above the last that retired with its context id and ring
 *   ring_fences=apart|end-ringless
 *                          with end-ringless, a ring's fence also answers the ringless
 *                          ones whose ids are not above its own, as in QEMU
 *   bgr_2d=right|swapped   swapped shows every 2D resource as XRGB8888
 *   bgr_3d=right|swapped   the same for textures
 *   offset_2d=used|dropped with dropped, TRANSFER_TO_HOST_2D fills its rectangle from
 *                          the start of the backing
 *   errors=exact|unspec    with unspec, every refusal is answered ERR_UNSPEC
 *   blob_scanout=yes|no-xbgr|fatal
 *                          SET_SCANOUT_BLOB works, refuses XBGR8888, or is fatal: a
 *                          violation, after which the device answers nothing
 *   readback=yes|fatal     TRANSFER_FROM_HOST_3D
 *   display_info=always|needs-scanout
 *                          with needs-scanout, GET_DISPLAY_INFO is fatal if scanouts=0
 *   cursor_queue=1|0       0 never looks at that queue
 *   reset=forget|keep|fatal
 *                          keep holds on to all resources but host blobs, and refuses
 *                          to create them again
 * For the next bind of a driver (set them while none is bound, or just before):
 *   scanouts=1             up to 16
 *   virgl=0|1              also lists capsets 1 and 2, and lets contexts have them
 *   cross_domain=0|1       the same for capset 5
 *   mode=1024x768          of every scanout
 *   extension=on|off|no-crc|future|v1, or malformed: bad-magic, bad-version, truncated,
 *                          no-formats, too-many, bad-offset, odd-offset, overlap,
 *                          overrun, bad-modifier, no-planes, many-planes
 *   modifiers=A,B,...      replaces the list, best first. Names: afbc, ccs (Intel Gen12
 *                          RC, two planes), 4, y, x, apple, linear, which is the default;
 *                          interchange, apple-compressed, amd-dcc, nvidia; or all
 *   pairs=FOURCC:MODIFIER:PLANES,...
 *                          more pairs, such as XR24:0x0b00000000000001:1; or none
 *   layout=good|small|pitch|planes|overlap|huge
 *                          what is wrong with answers to GET_LAYOUT (at once)
 *   alignment=4096         of blobs; any value is passed on
 *   num_scanouts=auto, num_capsets=auto, capset_id=auto, capset_size=auto
 *                          a number to claim instead (the last two: for capset PLAIN)
 *   edid=good|empty|huge|checksum|noise|extensions
 *   identity=qemu|unknown|libkrun
 *                          whose maker, product and name the EDID has
 *   refresh=60             in the EDID
 * Only on the command line, because QEMU reads them once:
 *   window=256             MiB; 0 for none
 *   features=virgl,edid,uuid,blob,context_init,alignment,indirect,event_idx
 *                          and access_platform, for QEMU's iommu_platform=on
 *   queue=auto             a size that QEMU's vq_size must have
 *   profile=none|crosvm|libkrun
 *                          several settings at once, which later ones may change;
 *                          see Documentation/reference-host.rst
 *
 * XRGB, ARGB, XBGR and ABGR8888 come with every modifier; their 2101010 and
 * 16161616F forms and NV12 (BT.601, limited range) with LINEAR.
 *
 * Counters that only rise: commands, and each type by its name; kicks, interrupts,
 * bytes (of commands), errors (replies), transfers, bytes_copied (by transfers),
 * bytes_scanned (to decode frames), frames, torn, overwrites, ring_commands, notifies,
 * events_expired, late_uses (a job reached a resource after its UNREF), stray_writes
 * (to window space with no blob), resets, violations, excused. With display_mhz: dropped
 * (frames that no refresh showed) and doubled (frames that more than one did).
 * Of WAITs: waits_met (their commands ran) and waits_failed (a fence did).
 * Present values: waits (held), contexts, resources, mappings, window_used, rings,
 * fences (held), flushes (held), slots (of the control queue); slots_peak, since "clear".
 */
#ifndef HOSTCTL_H
#define HOSTCTL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOSTCTL_PORT		"/dev/virtio-ports/neptune.host"
/* Outside a guest, this variable names the control socket. */
#define HOSTCTL_SOCKET_ENV	"NEPTUNE_HOST_CONTROL"
#define HOSTCTL_LINE_MAX	16384

/* Values of a record's ring, besides 0-63. */
#define HOSTCTL_RINGLESS	(-1)
#define HOSTCTL_UNFENCED	(-2)
#define HOSTCTL_COMMAND_RING	(-3)

/* Arrivals and finishes share one clock, which ticks at each of them. */
struct hostctl_mark {
	int64_t tag;
	int64_t context;
	int64_t ring;
	int64_t arrived;
	int64_t finished;	/* 0 until then */
	int64_t value;		/* of a CHECKSUM */
};

struct hostctl_command {
	int64_t type;
	int64_t context;
	int64_t ring;
	int64_t fence;
	int64_t resource;	/* 0 if it names none */
	int64_t size;		/* of a SUBMIT_3D's stream, otherwise of the command */
	int64_t tag;		/* of a SUBMIT_3D's first MARK */
	int64_t response;
};

/* One for each flush of a scanout. Up to 32 rows are sampled, as the flush arrives. */
struct hostctl_frame {
	int64_t scanout;
	int64_t resource;
	int64_t number;		/* the top left pixel, 0xRRGGBB */
	int64_t whole;		/* all samples have that colour */
	int64_t time_us;	/* when it was shown */
};

/*
 * Any number of threads and processes may call these, and be killed doing so.
 * They return a negative errno on failure; -EINVAL if the host said "error".
 */
bool hostctl_present(void);

/* Sends a request. @answer gets what follows "ok" or "error". */
int hostctl_ask(char *answer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* hostctl("open %d", gate). Prints the host's objection, if any. */
int hostctl(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One field of the answer: hostctl_get("value", "pixel 0 %d %d", x, y). */
int64_t hostctl_get(const char *field, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* One field of an answer at hand. */
int64_t hostctl_field(const char *answer, const char *field);

int64_t hostctl_counter(const char *name);

/* Waits until a counter has this value, or gives -ETIMEDOUT after a minute. */
int hostctl_await(const char *name, int64_t value);

/* -ENOENT if no such mark has arrived. */
int hostctl_mark(uint32_t tag, struct hostctl_mark *mark);

/* Each reads its log, oldest first, and returns the number of records. */
int hostctl_marks(struct hostctl_mark *marks, int max);
int hostctl_commands(struct hostctl_command *commands, int max);
int hostctl_frames(struct hostctl_frame *frames, int max);

#endif
