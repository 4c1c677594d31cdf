// SPDX-License-Identifier: GPL-2.0-only
/*
 * Submits a random graph of jobs, works out from the uAPI's rules alone what
 * each must follow, and checks that against the host's log.
 */
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("Random graphs of jobs reach the host in an order that they allow.");

#define CONTEXTS	4
#define RINGS		3
#define TIMELINES	(CONTEXTS * RINGS)
#define BUFFERS		8
#define BINARIES	4
#define JOBS		240
#define MAX_BATCH	4
#define MAX_DELAY_US	2000
/* Holds up the first job until half of the graph is queued. */
#define START_GATE	1

/* What a job asks of an earlier one. */
enum order { ANY_ORDER, AFTER_ARRIVAL, AFTER_FINISH };

struct client {
	int fd;
	struct bo buffers[BUFFERS];
};

struct node {
	int context, ring;
	bool execbuffer;
	uint64_t point;		/* on the timeline of its ring, or 0 */
	uint32_t access[BUFFERS];
	uint8_t order[JOBS];
};

struct graph {
	uint32_t random;
	struct client clients[CONTEXTS];
	uint32_t timelines[TIMELINES];
	uint32_t binaries[BINARIES];
	uint64_t points[TIMELINES];
	int signallers[BINARIES];	/* the newest job, or -1 */
	bool started;
	int count;
	struct node nodes[JOBS];
};

static uint32_t first_seed = 1;

static uint32_t pick(struct graph *graph, uint32_t choices)
{
	return (uint64_t)hars_petruska_f54_1_random(&graph->random) * choices >> 32;
}

static int timeline_of(const struct node *node)
{
	return node->context * RINGS + node->ring;
}

/* Every file makes its syncobjs in the same order, and so has the same handles. */
static uint32_t shared_syncobj(struct graph *graph)
{
	uint32_t handle = syncobj_create(graph->clients[0].fd, 0);
	int fd = syncobj_handle_to_fd(graph->clients[0].fd, handle, 0);

	for (int i = 1; i < CONTEXTS; i++)
		igt_assert_eq(syncobj_fd_to_handle(graph->clients[i].fd, fd, 0), handle);
	close(fd);
	return handle;
}

static struct graph *graph_create(uint32_t seed)
{
	struct graph *graph = subtest_alloc(sizeof(*graph));
	struct client *first = graph->clients;

	graph->random = seed * 0x9e3779b1;
	for (int i = 0; i < CONTEXTS; i++)
		graph->clients[i].fd = neptune_open_context();
	for (int i = 0; i < BUFFERS; i++) {
		struct bo bo = bo_create(first->fd, i % 2 ? DRM_NEPTUNE_BO_HOST :
					 DRM_NEPTUNE_BO_GUEST, getpagesize());

		for (int context = 0; context < CONTEXTS; context++)
			graph->clients[context].buffers[i] = bo_share(&bo, first[context].fd);
	}
	for (int i = 0; i < TIMELINES; i++)
		graph->timelines[i] = shared_syncobj(graph);
	for (int i = 0; i < BINARIES; i++) {
		graph->binaries[i] = shared_syncobj(graph);
		graph->signallers[i] = -1;
	}
	return graph;
}

static void require(struct node *node, int earlier, enum order order)
{
	if (node->order[earlier] < order)
		node->order[earlier] = order;
}

/* The host itself keeps a ring's fenced jobs in order. */
static void require_fence(struct graph *graph, struct node *node, int earlier)
{
	bool same_ring = timeline_of(&graph->nodes[earlier]) == timeline_of(node);

	require(node, earlier, same_ring ? AFTER_ARRIVAL : AFTER_FINISH);
}

static void add_queue_order(struct graph *graph, struct node *node)
{
	for (int i = 0; i < graph->count; i++)
		if (graph->nodes[i].context == node->context &&
		    (node->execbuffer || graph->nodes[i].ring == node->ring))
			require(node, i, AFTER_ARRIVAL);
}

static void add_buffer(struct graph *graph, struct node *node, struct job *job)
{
	uint32_t buffer = pick(graph, BUFFERS), access = DRM_NEPTUNE_ACCESS_WRITE;

	if (node->access[buffer])
		return;
	if (!node->execbuffer && pick(graph, 3))
		access = DRM_NEPTUNE_ACCESS_READ;
	if (!node->execbuffer && !pick(graph, 6))
		access |= DRM_NEPTUNE_ACCESS_NO_WAIT;
	node->access[buffer] = access;
	job_access(job, &graph->clients[node->context].buffers[buffer], access);
	job_use(job, &graph->clients[node->context].buffers[buffer]);
	if (access & DRM_NEPTUNE_ACCESS_NO_WAIT)
		return;

	for (int i = 0; i < graph->count; i++) {
		const struct node *other = &graph->nodes[i];
		uint32_t theirs = other->access[buffer];

		if (!theirs || !((theirs | access) & DRM_NEPTUNE_ACCESS_WRITE))
			continue;
		if (node->execbuffer && other->execbuffer)
			require(node, i, AFTER_ARRIVAL);
		else
			require_fence(graph, node, i);
	}
}

static void add_wait(struct graph *graph, struct node *node, struct job *job)
{
	int binary = pick(graph, BINARIES), timeline = pick(graph, TIMELINES);
	uint64_t point = graph->points[timeline];

	if (pick(graph, 2) && graph->signallers[binary] >= 0) {
		job_wait(job, graph->binaries[binary], 0);
		require_fence(graph, node, graph->signallers[binary]);
	} else if (point) {
		point -= pick(graph, point < 3 ? point : 3);
		job_wait(job, graph->timelines[timeline], point);
		for (int i = 0; i < graph->count; i++)
			if (timeline_of(&graph->nodes[i]) == timeline &&
			    graph->nodes[i].point == point)
				require_fence(graph, node, i);
	}
}

static void add_signals(struct graph *graph, struct node *node, struct job *job)
{
	int binary = pick(graph, BINARIES), timeline = timeline_of(node);

	if (!graph->count || pick(graph, 2)) {
		node->point = ++graph->points[timeline];
		job_signal(job, graph->timelines[timeline], node->point);
	}
	if (!pick(graph, 3)) {
		graph->signallers[binary] = graph->count;
		job_signal(job, graph->binaries[binary], 0);
	}
}

static struct job add_node(struct graph *graph, int context, bool execbuffer)
{
	struct node *node = &graph->nodes[graph->count];
	struct job job = marked_job(pick(graph, RINGS), graph->count + 1);

	*node = (struct node){ .context = context, .ring = job.ring, .execbuffer = execbuffer };
	add_queue_order(graph, node);
	for (int i = pick(graph, 3); i > 0; i--)
		add_buffer(graph, node, &job);
	/* EXECBUFFER would sleep for them, and this thread has yet to open the gate. */
	for (int i = execbuffer && !graph->started ? 0 : pick(graph, 3); i > 0; i--)
		add_wait(graph, node, &job);
	add_signals(graph, node, &job);

	if (!graph->count)
		job_gate(&job, START_GATE);
	if (job.num_bos || job.num_signals)
		job_delay(&job, 0, MAX_DELAY_US);
	graph->count++;
	return job;
}

static void submit_graph(struct graph *graph)
{
	while (graph->count < JOBS) {
		int context = pick(graph, CONTEXTS), fd = graph->clients[context].fd, size = 0;
		struct job jobs[MAX_BATCH];

		/* Half of the clients use both uAPIs. */
		if (context % 2 && pick(graph, 2)) {
			jobs[0] = add_node(graph, context, true);
			job_exec(fd, jobs);
		} else {
			for (int i = pick(graph, MAX_BATCH); i >= 0 && graph->count < JOBS; i--)
				jobs[size++] = add_node(graph, context, false);
			jobs_submit(fd, jobs, size);
		}
		if (!graph->started && graph->count > JOBS / 2) {
			host_do("open %d", START_GATE);
			graph->started = true;
		}
	}
	for (int i = 0; i < TIMELINES; i++)
		job_run(graph->clients[i / RINGS].fd, &(struct job){ .ring = i % RINGS });
}

static void check_graph(const struct graph *graph)
{
	struct hostctl_mark log[JOBS + 1], *marks[JOBS] = {};
	int edges = 0, overtakes = 0;

	igt_assert_eq(hostctl_marks(log, ARRAY_SIZE(log)), JOBS);
	for (int i = 0; i < JOBS; i++) {
		igt_assert(log[i].tag >= 1 && log[i].tag <= JOBS && !marks[log[i].tag - 1]);
		marks[log[i].tag - 1] = &log[i];
	}

	for (int job = 0; job < JOBS; job++) {
		for (int earlier = 0; earlier < job; earlier++) {
			enum order order = graph->nodes[job].order[earlier];
			const struct hostctl_mark *before = marks[earlier];
			int64_t time = order == AFTER_FINISH ? before->finished : before->arrived;

			igt_assert_f(order == ANY_ORDER || (time && time < marks[job]->arrived),
				     "job %d arrived before job %d had %s\n", job + 1, earlier + 1,
				     order == AFTER_FINISH ? "finished" : "arrived");
			edges += order != ANY_ORDER;
			overtakes += marks[job]->arrived < before->arrived;
		}
	}

	/* A driver that sent everything in the order of submission would prove little. */
	igt_debug("%d edges, %d overtakes\n", edges, overtakes);
	igt_assert_lt(0, overtakes);
}

static void test_graphs(uint32_t count)
{
	for (uint32_t seed = first_seed; seed != first_seed + count; seed++) {
		struct graph *graph = graph_create(seed);

		igt_debug("seed %u\n", seed);
		host_do("defaults");
		host_do("clear");
		host_do("set seed=%u", seed);
		submit_graph(graph);
		check_graph(graph);
		for (int i = 0; i < CONTEXTS; i++)
			close(graph->clients[i].fd);
	}
}

static int parse_option(int option, int index, void *data)
{
	first_seed = strtoul(optarg, NULL, 0);
	return 0;
}

int igt_main_args("s:", NULL, "  -s SEED\tthe first seed (default 1)\n", parse_option, NULL)
{
	igt_fixture()
		host_require();

	igt_describe("Three graphs over 4 contexts, 12 rings, both uAPIs and every kind of sync.");
	neptune_subtest("random")
		test_graphs(3);

	igt_describe("The same for fifty seeds.");
	neptune_subtest("random-long")
		test_graphs(50);
}
