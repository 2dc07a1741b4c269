/* What the driver itself is asked to do, as counted by the spy layer on the system's first OpenCL device. */
#include "spy.h"
#include "support/fixture.h"

#include <dlfcn.h>

static spy_state *spy;
#define SEEN(what) atomic_load(&spy->counts.what)

static void forget_counts(void) {
    CHECK_OK(slc_queue_wait(the.queue));
    memset(&spy->counts, 0, sizeof spy->counts);
    mark();
}

/* The loader reads its variables once, so each case needs a process of its own. */
static void load_spy(const char *disguise) {
    test_setenv("OPENCL_LAYERS", SPY_LIBRARY);
    test_setenv("SPY_DISGUISE", disguise);
    test_setenv("SLUICE_TEST_DEVICE", "opencl:0");
    slc_context *context = NULL;
    slc_context_create(&(slc_context_options){.devices = "opencl:*"}, &context);
    CHECK_OK(slc_release(context));
    void *layer = dlopen(SPY_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    if (!layer) SKIP("this ICD loader has no driver, or takes no layers");
    spy = dlsym(layer, SPY_SYMBOL);
    CHECK(spy);
}

static void watch(const char *disguise) {
    load_spy(disguise);
    set_up_counting();
}

/* A buffer whose only good copy is the device's, holding stepped(i, 1). */
static slc_buffer *words_on_device(void) {
    slc_buffer *buffer = new_words(WORDS, 0);
    step(the.queue, buffer, 1, NULL);
    forget_counts();
    return buffer;
}

/* Overwrites words 100 to 299 on the host with zeros, and steps the whole on the device. */
static void write_part_and_step(slc_buffer *buffer, slc_access access) {
    void *mapped = NULL;
    CHECK_OK(slc_map(buffer, access, 400, 800, &mapped));
    memset(mapped, 0, 800);
    CHECK_OK(slc_unmap(buffer, mapped));
    step(the.queue, buffer, 2, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
}

static void check_part_and_step(slc_buffer *buffer) {
    CHECK_WORDS(buffer, stepped(i >= 100 && i < 300 ? 0 : stepped(i, 1), 2));
    CHECK_EQ(SEEN(unmaps), SEEN(read_maps));
    CHECK_EQ(SEEN(other_maps) + SEEN(blocking_calls), 0);
}

static void check_maps(const char *disguise, slc_access access, size_t read_maps) {
    watch(disguise);
    if (!the.info->shares_host_memory) SKIP("does not apply: the device has memory of its own");
    slc_buffer *buffer = words_on_device();
    write_part_and_step(buffer, access);
    CHECK_EQ(SEEN(read_maps), read_maps);
    CHECK_EQ(SEEN(mapped_bytes), read_maps * 800);
    CHECK_EQ(SEEN(read_bytes), 0);
    CHECK_EQ(SEEN(written_bytes), 800); /* from the object's own host memory */
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE) + counted(SLC_BYTES_FROM_DEVICE), 0);
    check_part_and_step(buffer);
}

TEST(discard_in_shared_memory_maps_nothing) { check_maps(NULL, SLC_DISCARD, 0); }
TEST(write_in_shared_memory_maps_its_range) { check_maps(NULL, SLC_WRITE, 1); }
TEST(discard_is_right_on_a_driver_that_keeps_copies) { check_maps("shadow", SLC_DISCARD, 0); }

/* OpenCL leaves objects over overlapping host memory undefined. */
TEST(an_object_covers_only_its_own_wrapped_bytes) {
    watch(NULL);
    if (!the.info->shares_host_memory) SKIP("does not apply: the device has memory of its own");
    slc_buffer *buffer = new_wrap(host_words(WORDS, 0) + 1, 400, NULL);
    forget_counts();
    step(the.queue, buffer, 1, NULL);
    CHECK_WORDS(buffer, stepped(i + 1, 1));
    CHECK_EQ(SEEN(aliased_bytes), 400);
}

TEST(a_kernel_that_follows_stored_pointers_is_told_of_each_allocation) {
    watch(NULL);
    if (!the.info->shares_host_memory) SKIP("does not apply: the device has memory of its own");
    slc_kernel *follow = kernel_of(new_program("kernel void k(global ulong *p) { *(global int *)*p += 1; }"), "k");
    uint64_t *link = new_memory(SLC_SHARED_MEMORY, 8);
    for (size_t allocations = 2; allocations < 4; allocations++) {
        int *target = new_memory(SLC_SHARED_MEMORY, 4);
        *link = (uintptr_t)target, *target = 0;
        forget_counts();
        for (int i = 0; i < 2; i++) {
            CHECK_OK(slc_launch(the.queue, follow, slc_range1(1), SLC_ARGS(slc_pointer(link)), NULL));
            CHECK_OK(slc_queue_wait(the.queue));
        }
        CHECK_EQ(*target, 2);
        CHECK_EQ(SEEN(declared_pointers), allocations);
    }
}

static void check_copies(slc_access access, size_t read_bytes) {
    watch("discrete");
    slc_buffer *buffer = words_on_device();
    write_part_and_step(buffer, access);
    CHECK_EQ(SEEN(read_bytes), read_bytes);
    CHECK_EQ(SEEN(written_bytes), 800);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), read_bytes);
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), 800);
    check_part_and_step(buffer);
    CHECK_EQ(SEEN(mapped_bytes), 0);
}

TEST(discard_in_own_memory_reads_nothing) { check_copies(SLC_DISCARD, 0); }
TEST(write_in_own_memory_moves_exactly_its_range) { check_copies(SLC_WRITE, 800); }

enum { PITCH = 100, WIDTH = 8, ROWS = 20 };

/* Copies a rectangle of words_on_device to the same buffer or to the host, and checks the driver's commands. */
static void check_rectangle(size_t from, size_t to, bool to_host, size_t rectangles, size_t rows) {
    slc_buffer *buffer = words_on_device();
    uint32_t *found = host_words(WORDS, 0), *expected = host_words(WORDS, 0);
    for (size_t i = 0; !to_host && i < WORDS; i++) expected[i] = stepped(i, 1);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t at = row * PITCH; at < row * PITCH + WIDTH; at += 4)
            expected[(to + at) / 4] = stepped((from + at) / 4, 1);
    CHECK_OK(slc_copy_2d(the.queue, to_host ? slc_at((char *)found + to) : slc_in(buffer, to), PITCH,
                         slc_in(buffer, from), PITCH, WIDTH, ROWS, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(SEEN(rectangles), rectangles);
    CHECK_EQ(SEEN(rows), rows);
    CHECK_BYTES(to_host ? found : read_range(buffer, 0, BYTES), expected, BYTES);
}

TEST(a_rectangle_is_one_command_wherever_drivers_take_it) {
    watch("discrete");
    size_t last_place = BYTES - (ROWS - 1) * PITCH - WIDTH;
    check_rectangle(96, 0, true, 1, 0);
    check_rectangle(last_place, 0, true, 1, 1); /* its last row alone */
    check_rectangle(0, (size_t)ROWS * PITCH, false, 1, 0);
    check_rectangle(0, WIDTH, false, 2, 0); /* rows that interleave go through a stage */
}

static struct {
    atomic_int *flag;
    size_t launches, queries, milliseconds; /* while the device was stalled */
} stall;

static int end_stall(const slc_call *call) {
    (void)call;
    test_sleep_ms(20);
    uint64_t began = test_now(), before = counted(SLC_EVENT_QUERIES);
    test_sleep_ms(50);
    stall.queries = counted(SLC_EVENT_QUERIES) - before;
    stall.milliseconds = (test_now() - began) / (SECOND / 1000);
    stall.launches = SEEN(launches);
    *stall.flag = 1;
    return 0;
}

/* Puts so many launches behind a kernel that spins for a while, and waits for them. */
static void wait_behind_a_stall(uint32_t launches) {
    static const char source[] = "kernel void spin(global volatile int *flag) { while (!*flag) continue; }";
    watch(NULL);
    if (the.info->is_gpu) SKIP("does not apply: a GPU's driver is polled, and bounds its own backlog");
    slc_kernel *spin = kernel_of(new_program(source), "spin");
    slc_buffer *buffer = words_on_device();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    stall.flag = new_memory(SLC_SHARED_MEMORY, sizeof *stall.flag);
    *stall.flag = 0;
    CHECK_OK(slc_launch(queue, spin, slc_range1(1), SLC_ARGS(slc_pointer(stall.flag)), NULL));
    for (uint32_t k = 0; k < launches; k++) step(queue, buffer, k, NULL);
    CHECK_OK(slc_host_task(the.queue, end_stall, NULL, 0, NULL));
    CHECK_OK(slc_queue_wait(queue));
    CHECK_LE(stall.queries, stall.milliseconds / 2); /* a blocking wait asks every 5 ms, and polling every 0.2 */
    CHECK_WORDS(buffer, stepped_through(stepped(i, 1), launches));
}

TEST(a_waiter_sleeps_until_a_cpu_driver_calls_back) { wait_behind_a_stall(1); }

TEST(a_cpu_driver_gets_a_long_chain_in_strides) {
    wait_behind_a_stall(2000);
    CHECK_LE(stall.launches, 1000);
}

TEST(a_chain_makes_no_event_but_its_fences) {
    watch(NULL);
    slc_buffer *buffer = words_on_device();
    for (uint32_t k = 0; k < 2000; k++) step(the.queue, buffer, k, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(SEEN(other_events) + SEEN(profiling_queues) + SEEN(blocking_calls), 0);
    CHECK_LE(SEEN(markers), counted(SLC_SUBMISSIONS));
    CHECK_LE(SEEN(markers), 100);
    CHECK_EQ(counted(SLC_NATIVE_EVENTS), 0);
    CHECK_WORDS(buffer, stepped_through(stepped(i, 1), 2000));
}

TEST(only_changed_arguments_are_set) {
    test_setenv("SLUICE_OPENCL_COMMAND_BUFFERS", "0");
    watch(NULL);
    slc_buffer *buffer = words_on_device();
    for (int i = 0; i < 10; i++) step(the.queue, buffer, 1, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(SEEN(launches), 10);
    CHECK_EQ(SEEN(arguments), 0);

    step(the.queue, buffer, 2, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(SEEN(arguments), 1);

    step_part(the.queue, buffer, 3, 5, 2);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(SEEN(arguments), 3); /* its offset and half of its range, but not its object */
}

TEST(a_new_buffer_at_an_old_address_is_set_again) {
    watch(NULL);
    for (uint32_t round = 0; round < 20; round++) {
        slc_buffer *buffer = new_words(WORDS, round);
        step(the.queue, buffer, 7, NULL);
        CHECK_WORDS(buffer, stepped(round + i, 7));
        drop(buffer);
    }
}

TEST(a_second_context_loads_the_cached_binary) {
    load_spy(NULL);
    const char *folder = test_folder();
    for (size_t is_second = 0; is_second < 2; is_second++) {
        set_up_with((slc_context_options){.cache_dir = folder});
        forget_counts();
        slc_buffer *buffer = new_words(WORDS, 0);
        step(the.queue, buffer, 5, NULL);
        CHECK_WORDS(buffer, stepped(i, 5));
        CHECK_EQ(SEEN(source_programs), !is_second);
        CHECK_EQ(SEEN(binary_programs), is_second);
        CHECK_EQ(counted(SLC_KERNEL_BUILDS), !is_second);
    }
}

static void check_nothing_lives(void *unused) {
    (void)unused;
    CHECK_EQ(atomic_load(&spy->live_objects), 0);
}

TEST(a_released_context_leaves_no_driver_object) {
    load_spy(NULL);
    test_defer(check_nothing_lives, NULL);
    set_up_with((slc_context_options){0});
    slc_queue *timed = new_queue(SLC_PROFILING);
    slc_buffer *buffer = words_on_device();
    step(timed, buffer, 2, EVENT(new_slot()));
    CHECK_OK(slc_fill(the.queue, slc_at(new_memory(SLC_DEVICE_MEMORY, 999)), 999, "abc", 3, NULL));
    CHECK_WORDS(buffer, stepped(stepped(i, 1), 2));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_GT(atomic_load(&spy->live_objects), 0);
}

/* ---- Command buffers ---- */

static void watch_command_buffers(void) {
    if (!*RECORDING_VENDORS) SKIP("no driver with cl_khr_command_buffer is installed");
    test_setenv("OCL_ICD_VENDORS", RECORDING_VENDORS);
    test_setenv("SLUICE_OPENCL_COMMAND_BUFFERS", "1");
    watch(NULL);
}

static void replay_and_wait(slc_plan *plan, int count) {
    for (int i = 0; i < count; i++) CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
}

TEST(a_plan_is_a_command_buffer_and_again_after_a_patch) {
    watch_command_buffers();
    slc_buffer *buffer = new_words(WORDS, 0);
    slc_event **last = new_slot();
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 0; k < 8; k++) step(the.queue, buffer, k, k == 7 ? EVENT(last) : NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    replay_and_wait(plan, 1);
    forget_counts();
    replay_and_wait(plan, 3);
    CHECK_EQ(SEEN(command_buffer_launches), 3);
    CHECK_EQ(SEEN(launches), 0);

    slc_arg changed = slc_i32(99);
    CHECK_OK(slc_plan_set_arg(plan, *last, 1, &changed));
    replay_and_wait(plan, 5);
    forget_counts();
    replay_and_wait(plan, 1);
    CHECK_EQ(SEEN(command_buffer_launches), 1);

    uint32_t *expected = host_words(WORDS, 0);
    for (size_t i = 0; i < WORDS; i++)
        for (int round = 0; round < 10; round++)
            expected[i] = stepped(stepped_through(expected[i], 7), round < 4 ? 7 : 99);
    CHECK_WORDS(buffer, expected[i]);
}

/* ---- Broken drivers ---- */

/* A folder that names a library which is not there, and then those drivers. */
static void install_drivers(const char *first, const char *second) {
    const char *folder = test_folder(), *libraries[] = {"libnowhere.so.1", first, second};
    for (size_t i = 0; i < COUNT_OF(libraries) && libraries[i]; i++)
        test_write_file(test_format("%s/%zu.icd", folder, i), libraries[i]);
    test_setenv("OCL_ICD_VENDORS", folder);
    test_setenv("OCL_ICD_FILENAMES", NULL);
}

TEST(a_broken_driver_is_named_and_stops_no_other_back_end) {
    install_drivers("libpocl.so.2", NULL);
    load_spy("broken");
    slc_context *context = NULL;
    CHECK_ERROR(slc_context_create(&(slc_context_options){.devices = "opencl:*"}, &context), SLC_NO_DEVICE,
                "platform \"Portable Computing Language\": clGetDeviceIDs gave CL_OUT_OF_RESOURCES");
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "opencl:*;cpu:*"}, &context));
    CHECK_EQ(slc_device_count(keep(context)), 1);
}

TEST(a_broken_driver_stops_no_other_driver) {
    if (!*OCLGRIND_LIBRARY) SKIP("Oclgrind is not installed");
    install_drivers("libpocl.so.2", OCLGRIND_LIBRARY);
    watch("broken");
    slc_context *context = NULL;
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "opencl:*"}, &context));
    CHECK_EQ(slc_device_count(keep(context)), 1);
    CHECK_WORDS(words_on_device(), stepped(i, 1));
}
