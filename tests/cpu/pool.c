/* What the pool promises about which thread runs what, and when. */
#include "backends/cpu/pool.h"
#include "rig.h"

#include <dirent.h>
#include <time.h>

typedef struct probe {
    _Atomic uint32_t calls, released;
    uint32_t company; /* calls that must be under way together */
    _Atomic pthread_t thread;
} probe;

static int note(const slc_call *call) {
    probe *own = call->args[0];
    own->thread = pthread_self();
    own->calls++;
    return 0;
}

static int hold(const slc_call *call) {
    note(call);
    rig_await(&((probe *)call->args[0])->released, 1);
    return 0;
}

static int meet(const slc_call *call) {
    probe *own = call->args[0];
    own->calls++;
    rig_await(&own->calls, own->company);
    return 0;
}

static int refuse(const slc_call *call) { return slc_call_fail(call, "on purpose"); }

static backend_kernel *light_kernel(backend_device *device, slc_function *function) {
    backend_kernel *kernel = rig_kernel(device, function);
    rig_claim_cost(kernel, 1, 10);
    return kernel;
}

static rig_job *job_of(operation *only) {
    rig_job *made = rig_job_create();
    rig_add(made, only);
    return made;
}

static void run_alone(backend_device *device, operation *only) {
    rig_job *made = job_of(only);
    rig_schedule(device, made);
    rig_wait(made);
}

static int count_workers(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char name[32] = "";
        FILE *file = fopen(test_format("/proc/self/task/%s/comm", entry->d_name), "re");
        count += file && fgets(name, sizeof name, file) && !strcmp(name, "sluice-cpu\n");
        if (file) fclose(file);
    }
    if (folder) closedir(folder);
    return count;
}

TEST(a_light_node_passes_an_unrelated_heavy_one) {
    backend_device *device = rig_device(2);
    backend_kernel *light = light_kernel(device, note);
    probe held = {0}, behind = {0}, free_to_run = {0};
    rig_job *first = job_of(rig_launch(rig_kernel(device, hold), 1, &held)), *second = rig_job_create();
    rig_add(first, rig_launch(light, 1, &behind));
    rig_follow(first, first, 0);
    uint32_t unrelated = rig_add(first, rig_launch(light, 1, &free_to_run));
    rig_add(second, rig_launch(light, 1, &behind));
    rig_follow(second, first, 1);
    rig_add(second, rig_launch(light, 1, &free_to_run));
    rig_follow(second, first, unrelated);
    rig_schedule(device, first);
    rig_schedule(device, second);
    rig_await(&held.calls, 1);
    rig_await(&free_to_run.calls, 2);
    CHECK_EQ(behind.calls, 0);
    held.released = 1;
    rig_wait(first);
    rig_wait(second);
    CHECK_EQ(behind.calls, 2);
}

TEST(native_tasks_run_side_by_side) {
    backend_device *device = rig_device(6);
    probe all = {.company = 6};
    rig_job *tasks = rig_job_create();
    for (uint32_t i = 0; i < all.company; i++) {
        rig_add(tasks, rig_operation(OPERATION_TASK, &all));
        tasks->nodes[i]->task.function = meet;
    }
    rig_schedule(device, tasks);
    rig_wait(tasks);
    CHECK_EQ(all.calls, 6);
}

TEST(a_large_range_gets_every_thread_and_a_light_one_a_single_call) {
    backend_device *device = rig_device(6);
    probe large = {.company = 6}, light = {0};
    backend_kernel *kernel = rig_kernel(device, meet);
    run_alone(device, rig_launch(kernel, 6000, &large));
    CHECK_GE(large.calls, 6);
    rig_claim_cost(kernel, 6000, 100);
    run_alone(device, rig_launch(kernel, 6000, &light));
    CHECK_EQ(light.calls, 1);
}

TEST(when_a_trial_favours_one_thread_only_long_kernels_are_split) {
    backend_device *device = rig_device(2);
    trial *verdict = &((cpu_device *)device)->pool->trial;
    verdict->due = UINT64_MAX;
    for (uint32_t way = 0; way < 4; way++) {
        bool is_long = way & 1, favours_one = way & 2;
        probe counted = {0};
        backend_kernel *kernel = rig_kernel(device, note);
        rig_claim_cost(kernel, 2, is_long ? 30000 : 10000);
        verdict->runs_whole = favours_one;
        run_alone(device, rig_launch(kernel, 2, &counted));
        CHECK_EQ(counted.calls, favours_one && !is_long ? 1 : 2);
    }
}

/* The first call waits for company, and the second holds on. */
static int meet_and_hold(const slc_call *call) {
    probe *own = call->args[0];
    rig_await(own->calls++ ? &own->released : &own->calls, 2);
    return 0;
}

TEST(the_starter_of_a_split_does_not_wait_long_for_its_end) {
    backend_device *device = rig_device(2);
    probe parts = {0}, other = {0};
    backend_kernel *kernel = rig_kernel(device, meet_and_hold);
    rig_claim_cost(kernel, 2, 30000);
    rig_job *held = job_of(rig_launch(kernel, 2, &parts));
    rig_schedule(device, held);
    rig_await(&parts.calls, 2);
    run_alone(device, rig_launch(light_kernel(device, note), 1, &other));
    CHECK(!held->ended[0]);
    parts.released = 2;
    rig_wait(held);
}

static int note_late(const slc_call *call) {
    for (uint64_t start = test_now(); test_now() - start < 30000;) continue; /* so that the other thread is idle */
    return note(call);
}

/* Both threads must run one of each pair, so tasks keep passing to whichever is idle. */
TEST(an_idle_caller_is_given_what_it_wants_and_nothing_else) {
    enum { PAIRS = 20 };
    backend_device *device = rig_device(2);
    probe pairs[PAIRS] = {0}, others[PAIRS] = {0};
    rig_job *ladder = rig_job_create();
    for (uint32_t node = 0; node < 3 * PAIRS; node++) {
        bool is_wanted = node % 3 != 1;
        probe *own = is_wanted ? &pairs[node / 3] : &others[node / 3];
        own->company = 2;
        rig_add(ladder, rig_operation(OPERATION_TASK, own));
        ladder->nodes[node]->task.function = is_wanted ? meet : note_late;
        ladder->nodes[node]->wanted = is_wanted ? device : NULL;
        for (uint32_t before = 1; node >= 3 && before <= 3; before++) rig_follow(ladder, ladder, node / 3 * 3 - before);
    }
    rig_schedule(device, ladder);
    rig_help(device, ladder, device);
    for (size_t i = 0; i < PAIRS; i++) {
        CHECK_EQ(pairs[i].calls, 2);
        CHECK(!pthread_equal(others[i].thread, pthread_self()));
    }
}

TEST(a_caller_runs_what_it_wants_and_nothing_else) {
    backend_device *device = rig_device(4);
    backend_kernel *light = light_kernel(device, note);
    probe wanted = {0}, other = {0};
    rig_job *jobs[] = {job_of(rig_launch(light, 1, &wanted)), job_of(rig_launch(light, 1, &other))};
    jobs[0]->nodes[0]->wanted = device;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        CHECK_LE(count_workers(), 1);
        jobs[i]->job.caller_helps = true;
        rig_schedule(device, jobs[i]);
        rig_help(device, jobs[i], device);
    }
    CHECK(pthread_equal(wanted.thread, pthread_self()));
    CHECK(!pthread_equal(other.thread, pthread_self()));
}

TEST(threads_start_on_need_and_an_idle_pool_sleeps) {
    backend_device *device = rig_device(4);
    CHECK_EQ(count_workers(), 0);
    probe all = {.company = 4};
    run_alone(device, rig_launch(rig_kernel(device, meet), 4, &all));
    CHECK_EQ(count_workers(), 4);
    test_sleep_ms(100);
    clock_t before = clock();
    test_sleep_ms(100);
    CHECK_LT(clock() - before, CLOCKS_PER_SEC / 100);
}

static int count_cores(const slc_call *call) {
    cpu_set_t allowed;
    *(int *)call->args[0] = sched_getaffinity(0, sizeof allowed, &allowed) ? -1 : CPU_COUNT(&allowed);
    return 0;
}

TEST(a_worker_wakes_away_from_busy_cores_and_then_may_use_them_all) {
    cpu_set_t allowed, busy, found;
    CHECK(!sched_getaffinity(0, sizeof allowed, &allowed));
    if (CPU_COUNT(&allowed) < 2) SKIP("it needs two cores");
    int core = sched_getcpu();
    CPU_ZERO(&busy);
    wake_affinity own = {0};
    for (int is_asleep = 0; is_asleep < 2; is_asleep++) {
        if (is_asleep) wake_affinity_enter(&own);
        wake_affinity_exclude(&own, pthread_self(), &busy, core);
        CHECK(!sched_getaffinity(0, sizeof found, &found));
        CHECK_EQ(CPU_ISSET(core, &found) != 0, !is_asleep);
        wake_affinity_leave(&own);
    }

    backend_device *device = rig_device(2);
    for (int round = 0, count = 0; round < 3; round++, test_sleep_ms(5)) {
        run_alone(device, rig_launch(rig_kernel(device, count_cores), 1, &count));
        CHECK_EQ(count, CPU_COUNT(&allowed));
    }
}

TEST(a_watched_job_reports_before_its_end) {
    backend_device *device = rig_device(1);
    probe first = {0}, held = {0};
    rig_job *path = job_of(rig_launch(light_kernel(device, note), 1, &first));
    rig_add(path, rig_launch(rig_kernel(device, hold), 1, &held));
    path->job.work.single_path = true;
    path->job.watched = true;
    rig_schedule(device, path);
    rig_await(&path->reports, 1);
    CHECK(path->ended[0] && !path->ended[1]);
    held.released = 1;
    rig_wait(path);
}

TEST(a_split_node_fails_once) {
    backend_device *device = rig_device(4);
    rig_job *failing = job_of(rig_launch(rig_kernel(device, refuse), 1000, NULL));
    rig_schedule(device, failing);
    rig_wait(failing);
    CHECK_EQ(failing->failures, 1);
}

TEST(a_failure_in_a_partition_is_the_outer_nodes_and_stops_the_rest) {
    backend_device *device = rig_device(2);
    probe before = {0}, after = {0};
    backend_kernel *light = light_kernel(device, note);
    rig_job *inner = job_of(rig_launch(light, 1, &before)), *outer = job_of(rig_operation(OPERATION_NONE, NULL));
    rig_add(inner, rig_launch(light, 1, &before));
    rig_add(inner, rig_launch(rig_kernel(device, refuse), 1, NULL));
    rig_add(inner, rig_launch(light, 1, &after));
    inner->job.work.single_path = true;
    rig_add(outer, rig_operation(OPERATION_WORK, NULL));
    outer->nodes[1]->work.nodes = &inner->job.work;
    rig_schedule(device, outer);
    rig_wait(outer);
    CHECK_EQ(outer->failures, 1);
    CHECK_EQ(outer->failed_node, 1);
    CHECK_EQ(before.calls, 2);
    CHECK_EQ(after.calls, 0);
}

static int count_in_turn(const slc_call *call) {
    uint32_t *count = call->args[0];
    *count = *count * 3 + (uint32_t)call->begin[0];
    return 0;
}

TEST(a_partitions_path_keeps_its_order_through_light_and_heavy_nodes) {
    backend_device *device = rig_device(2);
    backend_kernel *light = light_kernel(device, count_in_turn), *heavy = rig_kernel(device, count_in_turn);
    rig_job *inner = rig_job_create();
    operation *outer = rig_operation(OPERATION_WORK, NULL);
    uint32_t found = 0, expected = 0;
    for (uint32_t node = 0; node < 24; node++) {
        rig_add(inner, rig_launch(node == 9 || node == 15 ? heavy : light, 1, &found));
        inner->nodes[node]->launch.offset[0] = node;
        inner->nodes[node]->skipped = node == 4;
        if (node != 4) expected = expected * 3 + node;
    }
    inner->job.work.single_path = true;
    outer->work.nodes = &inner->job.work;
    run_alone(device, outer);
    CHECK_EQ(found, expected);
}

enum { WIDTH = 21, HEIGHT = 10, DEPTH = 9 };
static const size_t origin[3] = {5, 6, 7}, box_size[3] = {WIDTH, HEIGHT, DEPTH}, box_group[3] = {3, 2, 1};

static int paint(const slc_call *call) {
    unsigned char(*cells)[HEIGHT][WIDTH] = call->args[0];
    for (size_t i = 0; i < 3; i++) CHECK_EQ((call->begin[i] - origin[i]) % box_group[i], 0);
    for (size_t z = call->begin[2]; z < call->end[2]; z++)
        for (size_t y = call->begin[1]; y < call->end[1]; y++)
            for (size_t x = call->begin[0]; x < call->end[0]; x++) cells[z - origin[2]][y - origin[1]][x - origin[0]]++;
    return 0;
}

TEST(every_way_of_cutting_a_box_covers_it_once_in_whole_groups) {
    for (uint32_t threads = 1; threads < 8; threads++) {
        backend_device *device = rig_device(threads);
        backend_kernel *kernel = rig_kernel(device, paint);
        for (int cost = 4000; cost < 1000000; cost *= 4) {
            unsigned char cells[DEPTH * HEIGHT * WIDTH] = {0};
            operation *launch = rig_launch(kernel, 1, cells);
            for (size_t i = 0; i < 3; i++) {
                launch->launch.size[i] = box_size[i];
                launch->launch.offset[i] = origin[i];
                launch->launch.group[i] = box_group[i];
            }
            rig_claim_cost(kernel, sizeof cells, (float)cost);
            run_alone(device, launch);
            for (size_t i = 0; i < sizeof cells; i++) CHECK_EQ(cells[i], 1);
        }
    }
}

TEST(split_fills_and_copies_keep_their_phase_and_their_rows) {
    enum { PERIOD = 13, SIZE = PERIOD * 77777, ROW = 30011, ROWS = 31, FROM_PITCH = ROW + 5, TO_PITCH = ROW + 64 };
    backend_device *device = rig_device(3);
    unsigned char *from = test_memory(SIZE + 1), *to = test_memory((size_t)ROWS * TO_PITCH);
    operation *fill = rig_operation(OPERATION_FILL, NULL), *copy = rig_operation(OPERATION_COPY, NULL);
    for (int i = 0; i < PERIOD; i++) fill->data[i] = i + 1;
    fill->fill.to = from;
    fill->fill.size = SIZE;
    fill->fill.pattern_size = PERIOD;
    run_alone(device, fill);
    for (size_t i = 0; i <= SIZE; i++) CHECK_EQ(from[i], i < SIZE ? i % PERIOD + 1 : 0);

    copy->copy.to = to;
    copy->copy.from = from;
    copy->copy.row_size = ROW;
    copy->copy.rows = ROWS;
    copy->copy.to_pitch = TO_PITCH;
    copy->copy.from_pitch = FROM_PITCH;
    run_alone(device, copy);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t x = 0; x < TO_PITCH; x++)
            CHECK_EQ(to[row * TO_PITCH + x], x < ROW ? from[row * FROM_PITCH + x] : 0);
}

static void *wake_slot(void *sleeper) { return slot_wake(sleeper, true) ? sleeper : NULL; }

/* As when the thread that starts a worker loses its core straight afterwards. */
TEST(a_worker_is_woken_though_it_fell_asleep_before_its_start_was_noted) {
    pool *shared = ((cpu_device *)rig_device(1))->pool;
    worker_slot *only = shared->slots;
    CHECK_OK(pool_start(shared));
    test_sleep_ms(20);
    pthread_mutex_lock(&shared->start_lock);
    only->started = false;
    pthread_t waker;
    CHECK_EQ(pthread_create(&waker, NULL, wake_slot, only), 0);
    while (only->holder != SLOT_WAKING) test_sleep_ms(1);
    test_sleep_ms(5);
    only->started = true;
    pthread_mutex_unlock(&shared->start_lock);
    pthread_join(waker, NULL);
    for (int turns = 0; only->holder == SLOT_WAKING; test_sleep_ms(1)) CHECK_LT(turns++, 5000);
}
