/* Random jobs of light, heavy and split nodes, with edges inside and between them. Nodes use plain memory,
 * so that a thread sanitizer checks the order too. */
#include "rig.h"

enum { JOB_COUNT = 120, MAX_ITEMS = 40, MAX_BEFORE = 4, KERNEL_COUNT = 3 };

typedef struct record {
    size_t items, before_count;
    const struct record *before[MAX_BEFORE];
    unsigned char runs[MAX_ITEMS];
} record;

typedef struct trial {
    backend_device *device;
    backend_kernel *kernels[KERNEL_COUNT];
    uint32_t threads, random;
    uint32_t heavy_share; /* of 16 */
    rig_job *jobs[JOB_COUNT];
    record *records[JOB_COUNT];
} trial;

static atomic_uint running, most_running;

static uint32_t pick(trial *of, uint32_t bound) {
    of->random = of->random * 1664525 + 1013904223;
    return (uint32_t)((uint64_t)of->random * bound >> 32);
}

static void check_ran_once(const record *node) {
    for (size_t i = 0; i < node->items; i++) CHECK_EQ(node->runs[i], 1);
}

static int visit(const slc_call *call) {
    record *node = call->args[0];
    unsigned now = atomic_fetch_add_explicit(&running, 1, memory_order_relaxed) + 1;
    if (now > atomic_load_explicit(&most_running, memory_order_relaxed))
        atomic_store_explicit(&most_running, now, memory_order_relaxed);
    for (size_t i = 0; i < node->before_count; i++) check_ran_once(node->before[i]);
    for (size_t i = call->begin[0]; i < call->end[0]; i++) node->runs[i]++;
    atomic_fetch_sub_explicit(&running, 1, memory_order_relaxed);
    return 0;
}

static void free_prepared(void *prepared) { cpu_backend.prepared_free(prepared); }

static operation *make_launch(trial *of, record *node) {
    node->items = pick(of, 2) ? 1 : 1 + pick(of, MAX_ITEMS);
    return rig_launch(of->kernels[pick(of, 16) < of->heavy_share ? 1 + pick(of, 2) : 0], node->items, node);
}

/* A fork and a join, which ends with `last`. */
static operation *make_partition(trial *of, record *last, record **first) {
    rig_job *inner = rig_job_create();
    record *nodes = *first = test_memory(3 * sizeof *nodes);
    rig_add(inner, make_launch(of, &nodes[0]));
    for (uint32_t i = 1; i < 3; i++) {
        rig_add(inner, make_launch(of, &nodes[i]));
        rig_follow(inner, inner, 0);
        nodes[i].before[nodes[i].before_count++] = &nodes[0];
        last->before[last->before_count++] = &nodes[i];
    }
    rig_add(inner, make_launch(of, last));
    for (uint32_t i = 0; i < 3; i++) rig_follow(inner, inner, i);
    operation *made = rig_operation(OPERATION_WORK, NULL);
    made->work.nodes = &inner->job.work;
    return made;
}

static void make_job(trial *of, uint32_t index) {
    uint32_t count = 1 + pick(of, pick(of, 4) ? 6 : 80);
    rig_job *made = of->jobs[index] = rig_job_create();
    record *records = of->records[index] = test_memory(count * sizeof *records);
    made->job.work.single_path = !pick(of, 4);
    made->job.watched = !pick(of, 4);
    for (uint32_t node = 0; node < count; node++) {
        record *entry = &records[node];
        rig_add(made, pick(of, 30) ? make_launch(of, entry) : make_partition(of, entry, &entry));
        made->nodes[node]->wanted = pick(of, 16) ? of : NULL;
        if (made->job.work.single_path && node) entry->before[entry->before_count++] = &records[node - 1];
        for (uint32_t edges = pick(of, MAX_BEFORE); edges--;) {
            uint32_t from = node && pick(of, 3) ? index : index - 1 - pick(of, 3);
            if (from > index) continue;
            uint32_t earlier = pick(of, from == index ? node : of->jobs[from]->job.work.count);
            rig_follow(made, of->jobs[from], earlier);
            entry->before[entry->before_count++] = &of->records[from][earlier];
        }
    }
    if (pick(of, 2)) return;
    CHECK(!cpu_backend.prepare(of->device, &made->job.work, &made->job.prepared));
    test_defer(free_prepared, made->job.prepared);
}

static void run_trial(trial *of) {
    for (uint32_t i = 0; i < JOB_COUNT; i++) make_job(of, i);
    for (uint32_t i = 0; i < JOB_COUNT; i++) {
        const float costs[KERNEL_COUNT] = {10, 1500, 300000};
        for (size_t kernel = 0; kernel < KERNEL_COUNT; kernel++)
            for (size_t items = 1; items <= MAX_ITEMS; items *= 2)
                rig_claim_cost(of->kernels[kernel], items, costs[kernel]);
        bool helps = of->jobs[i]->job.caller_helps = !pick(of, 8);
        rig_schedule(of->device, of->jobs[i]);
        if (helps) rig_help(of->device, of->jobs[i], of);
        if (!pick(of, 40)) rig_wait(of->jobs[i]);
    }
    for (uint32_t i = 0; i < JOB_COUNT; i++) {
        rig_wait(of->jobs[i]);
        for (uint32_t node = 0; node < of->jobs[i]->job.work.count; node++) check_ran_once(&of->records[i][node]);
    }
    CHECK_LE(most_running, of->threads);
}

static void run_trials(uint32_t threads) {
    trial current = {.device = rig_device(threads), .threads = threads, .random = (uint32_t)test_now()};
    printf("seed %u\n", current.random);
    most_running = 0;
    for (size_t i = 0; i < KERNEL_COUNT; i++) current.kernels[i] = rig_kernel(current.device, visit);
    for (current.heavy_share = 0; current.heavy_share <= 16; current.heavy_share = 2 * current.heavy_share + 1)
        run_trial(&current);
}

TEST(random_jobs_keep_their_order_on_one_thread) { run_trials(1); }
TEST(random_jobs_keep_their_order_on_two_threads) { run_trials(2); }
TEST(random_jobs_keep_their_order_on_five_threads) { run_trials(5); }
TEST(random_jobs_keep_their_order_on_twenty_threads) { run_trials(20); }
