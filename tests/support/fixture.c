#include "support/fixture.h"

#include <ctype.h>
#include <dlfcn.h>

#define COUNTERS (SLC_FUSED_COMMANDS + 1)

const char fixture_source[] = "kernel void count_from(global uint *out, uint first) {\n"
                              "    out[get_global_id(0)] = first + (uint)get_global_id(0);\n"
                              "}\n"
                              "kernel void take_step(global uint *x, uint k) {\n"
                              "    size_t i = get_global_id(0);\n"
                              "    x[i] = x[i] * 31u + k;\n"
                              "}\n"
                              "kernel void step_into(global const uint *in, global uint *out, uint k) {\n"
                              "    size_t i = get_global_id(0);\n"
                              "    out[i] = in[i] * 31u + k;\n"
                              "}\n"
                              "kernel void join(global const uint *a, global const uint *b, global uint *out) {\n"
                              "    size_t i = get_global_id(0);\n"
                              "    out[i] = a[i] * 31u + b[i];\n"
                              "}\n"
                              "kernel void step_tile(global uint *x, uint pitch, uint k) {\n"
                              "    size_t i = get_global_id(1) * pitch + get_global_id(0);\n"
                              "    x[i] = x[i] * 31u + k;\n"
                              "}\n";

typedef struct kept {
    void *handle;
    bool is_queue;
    struct kept *earlier;
} kept;

fixture the;
fixture_kernels kernels;
static kept *latest_kept;
static uint64_t marks[3][COUNTERS];

/* What set_up shares. It also keeps the driver started while other contexts come and go. */
static struct {
    slc_context *context;
    slc_program *program;
    bool in_use; /* still true in the next case if one failed, and may have left anything behind */
} shared;

/* ---- Handles ---- */

static void release_kept(void *data) {
    kept *entry = data;
    latest_kept = entry->earlier;
    /* Its commands may use the case's memory. Whether they fail is the case's business. */
    if (entry->handle && entry->is_queue) slc_queue_wait(entry->handle);
    slc_status status = slc_release(entry->handle);
    if (status != SLC_TASK_FAILED && status != SLC_SKIPPED && status != SLC_DEVICE_FAILED) CHECK_OK(status);
}

static kept *add_kept(void *handle) {
    kept *entry = test_memory(sizeof *entry);
    *entry = (kept){handle, false, latest_kept};
    test_defer(release_kept, entry);
    return latest_kept = entry;
}

void *keep(void *handle) {
    CHECK(handle);
    return add_kept(handle)->handle;
}

void *disown(void *handle) {
    kept *entry = latest_kept;
    while (entry && entry->handle != handle) entry = entry->earlier;
    CHECK(entry);
    entry->handle = NULL;
    return handle;
}

void drop(void *handle) { CHECK_OK(slc_release(disown(handle))); }

slc_event **new_slot(void) { return (slc_event **)&add_kept(NULL)->handle; }

slc_queue *new_queue_on(slc_device *device, uint32_t flags) {
    slc_queue *queue = NULL;
    CHECK_OK(slc_queue_create(device, flags, &queue));
    add_kept(queue)->is_queue = true;
    return queue;
}

slc_queue *new_queue(uint32_t flags) { return new_queue_on(the.device, flags); }

uint32_t *host_words(size_t count, uint32_t first) {
    uint32_t *words = test_memory(count * 4);
    for (size_t i = 0; i < count; i++) words[i] = first + (uint32_t)i;
    return words;
}

slc_buffer *new_words(size_t count, uint32_t first) {
    slc_buffer *buffer = NULL;
    CHECK_OK(slc_buffer_create(the.context, count * 4, host_words(count, first), &buffer));
    return keep(buffer);
}

slc_buffer *new_blank(size_t size) {
    slc_buffer *buffer = NULL;
    CHECK_OK(slc_buffer_create(the.context, size, NULL, &buffer));
    return keep(buffer);
}

slc_buffer *new_wrap(void *memory, size_t size, const slc_wrap_options *options) {
    slc_buffer *buffer = NULL;
    CHECK_OK(slc_buffer_wrap(the.context, size, memory, options, &buffer));
    return keep(buffer);
}

typedef struct allocation {
    slc_device *device;
    void *pointer;
} allocation;

static void free_allocation(void *data) {
    const allocation *made = data;
    CHECK_OK(slc_free(made->device, made->pointer));
}

void *new_memory(slc_memory kind, size_t size) {
    allocation *made = test_memory(sizeof *made);
    made->device = the.device;
    slc_status status = slc_alloc(the.device, kind, size, &made->pointer);
    if (status == SLC_UNSUPPORTED && !on_backend("cpu") && !on_backend("cuda"))
        SKIP("does not apply: %s", slc_last_error());
    CHECK_OK(status);
    test_defer(free_allocation, made);
    return made->pointer;
}

static slc_program *make_program(slc_context *context, const char *opencl_c) {
    slc_program *program = NULL;
    CHECK_OK(slc_program_create(context, &(slc_source){.data = opencl_c}, 1, &program));
    return program;
}

slc_program *new_program(const char *opencl_c) { return keep(make_program(the.context, opencl_c)); }

slc_kernel *kernel_of(slc_program *program, const char *name) {
    slc_kernel *kernel = NULL;
    CHECK_OK(slc_program_kernel(program, name, &kernel));
    return keep(kernel);
}

slc_kernel *new_function_kernel(slc_function *function, const char *name) {
    slc_kernel *kernel = NULL;
    CHECK_OK(slc_function_kernel(the.context, function, name, &kernel));
    return keep(kernel);
}

slc_graph *start_recording(slc_queue *queue) {
    slc_graph *graph = NULL;
    CHECK_OK(slc_graph_create(the.device, &graph));
    CHECK_OK(slc_graph_record(keep(graph), queue));
    return graph;
}

slc_plan *finish_recording(slc_graph *graph, const slc_plan_options *options) {
    slc_plan *plan = NULL;
    CHECK_OK(slc_graph_stop(graph));
    CHECK_OK(slc_graph_finalize(graph, options, &plan));
    return keep(plan);
}

slc_plan_info describe(slc_plan *plan) {
    slc_plan_info info = {0};
    CHECK_OK(slc_plan_describe(plan, &info));
    return info;
}

/* ---- Contexts ---- */

static const char *wanted_device(void) {
    const char *wanted = getenv("SLUICE_TEST_DEVICE");
    return wanted && strchr(wanted, ':') ? wanted : "cpu:0";
}

bool on_backend(const char *backend) {
    size_t length = strlen(backend);
    return strncmp(wanted_device(), backend, length) == 0 && wanted_device()[length] == ':';
}

const char *fixture_selector(void) { return on_backend("cpu") ? "cpu:*" : test_format("%s;cpu:*", wanted_device()); }

slc_device *find_device(slc_context *context, const char *backend, uint32_t index) {
    for (size_t i = 0; i < slc_device_count(context); i++) {
        const slc_device_info *info = slc_device_describe(slc_device_at(context, i));
        if (strcmp(info->backend, backend) == 0 && info->index == index) return slc_device_at(context, i);
    }
    FAIL("the context has no %s:%u", backend, index);
}

slc_device *device_under_test(slc_context *context) {
    const char *index = strchr(wanted_device(), ':') + 1;
    for (size_t i = 0; i < slc_device_count(context); i++) {
        const slc_device_info *info = slc_device_describe(slc_device_at(context, i));
        if (on_backend(info->backend) && (!isdigit(*index) || info->index == strtoul(index, NULL, 10)))
            return slc_device_at(context, i);
    }
    slc_context *alone = NULL;
    slc_context_create(&(slc_context_options){.devices = wanted_device()}, &alone);
    FAIL("there is no %s: %s", wanted_device(), slc_last_error());
}

static slc_context *make_context(slc_context_options options) {
    slc_context *context = NULL;
    options.devices = fixture_selector();
    options.discrete_cpus = 2;
    CHECK_OK(slc_context_create(&options, &context));
    return context;
}

static void release_shared(void) {
    slc_release(shared.program);
    slc_release(shared.context);
}

static void leave_shared(void *unused) {
    (void)unused;
    shared.in_use = false;
}

static void start_shared(void) {
    bool is_first = !shared.context;
    shared.context = make_context((slc_context_options){0});
    shared.program = make_program(shared.context, fixture_source);
    slc_kernel *kernel = NULL;
    CHECK_OK(slc_program_kernel(shared.program, "take_step", &kernel));
    CHECK_OK(slc_kernel_build(kernel, device_under_test(shared.context), NULL));
    CHECK_OK(slc_release(kernel));
    if (is_first) atexit(release_shared); /* only now, so that it runs before the driver's own exit handlers */
}

static void use_context(slc_context *context, slc_program *program) {
    the = (fixture){context, device_under_test(context), find_device(context, "cpu", 0), find_device(context, "cpu", 2),
                    .program = program};
    the.info = slc_device_describe(the.device);
    the.queue = new_queue(0);
    kernels =
        (fixture_kernels){kernel_of(program, "count_from"), kernel_of(program, "take_step"),
                          kernel_of(program, "step_into"), kernel_of(program, "join"), kernel_of(program, "step_tile")};
    mark();
}

void set_up_with(slc_context_options options) {
    slc_context *context = keep(make_context(options));
    use_context(context, keep(make_program(context, fixture_source)));
}

void set_up(void) {
    if (on_backend("cpu")) {
        set_up_with((slc_context_options){0});
        return;
    }
    if (!shared.context || shared.in_use) start_shared();
    shared.in_use = true;
    test_defer(leave_shared, NULL);
    use_context(shared.context, shared.program);
}

void set_up_counting(void) {
    test_setenv("SLUICE_LINGER_US", "10000000");
    set_up_with((slc_context_options){.cpu_threads = 4});
}

void need_cpu_backend(void) {
    if (!on_backend("cpu")) SKIP("does not apply: it is about the cpu back end");
}

void need_own_memory(void) {
    if (the.info->shares_host_memory) SKIP("does not apply: the device works in host memory");
}

bool under_sanitizer(void) { return dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes") != NULL; }

bool is_x86_with_fma(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

bool under_compute_sanitizer(void) { return getenv("SLUICE_TEST_COMPUTE_SANITIZER") != NULL; }

void need_no_compute_sanitizer(const char *because) {
    if (under_compute_sanitizer()) SKIP("does not apply: under compute-sanitizer, %s", because);
}

/* ---- Launches ---- */

uint32_t stepped_through(uint32_t x, uint32_t count) {
    for (uint32_t k = 0; k < count; k++) x = stepped(x, k);
    return x;
}

static slc_range range_of(slc_buffer *buffer) { return slc_range1(slc_buffer_size(buffer) / 4); }

void step(slc_queue *queue, slc_buffer *buffer, uint32_t k, const slc_submit *submit) {
    CHECK_OK(slc_launch(queue, kernels.step, range_of(buffer), SLC_ARGS(slc_write(buffer), slc_i32(k)), submit));
}

void step_part(slc_queue *queue, slc_buffer *buffer, size_t first, size_t count, uint32_t k) {
    slc_arg part = words_of(buffer, SLC_WRITE, first, count);
    CHECK_OK(slc_launch(queue, kernels.step, slc_range1(count), SLC_ARGS(part, slc_i32(k)), NULL));
}

void step_into(slc_queue *queue, slc_buffer *in, slc_buffer *out, uint32_t k, const slc_submit *submit) {
    CHECK_OK(slc_launch(queue, kernels.step_into, range_of(out), SLC_ARGS(slc_read(in), slc_discard(out), slc_i32(k)),
                        submit));
}

void count_from(slc_queue *queue, slc_buffer *out, uint32_t first, const slc_submit *submit) {
    CHECK_OK(slc_launch(queue, kernels.count_from, range_of(out), SLC_ARGS(slc_discard(out), slc_i32(first)), submit));
}

void join(slc_queue *queue, slc_buffer *a, slc_buffer *b, slc_buffer *out) {
    CHECK_OK(
        slc_launch(queue, kernels.join, range_of(out), SLC_ARGS(slc_read(a), slc_read(b), slc_discard(out)), NULL));
}

void fill_words(slc_queue *queue, slc_place to, size_t count, uint32_t value, const slc_submit *submit) {
    CHECK_OK(slc_fill(queue, to, count * 4, &value, 4, submit));
}

/* ---- Results ---- */

void *read_range(slc_buffer *buffer, size_t offset, size_t size) {
    void *mapped = NULL, *copy = test_memory(size);
    CHECK_OK(slc_map(buffer, SLC_READ, offset, size, &mapped));
    if (size) memcpy(copy, mapped, size);
    CHECK_OK(slc_unmap(buffer, mapped));
    return copy;
}

void *read_memory(const void *device_memory, size_t size) {
    void *copy = test_memory(size);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_OK(slc_copy(the.queue, slc_at(copy), slc_at(device_memory), size, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    return copy;
}

void mark(void) {
    slc_device *devices[] = {the.device, the.host, the.other};
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        for (int counter = 0; counter < COUNTERS; counter++)
            marks[i][counter] = slc_device_counter(devices[i], (slc_counter)counter);
}

uint64_t counted_on(slc_device *device, slc_counter counter) {
    CHECK(device == the.device || device == the.host || device == the.other);
    return slc_device_counter(device, counter) - marks[device == the.device ? 0 : device == the.host ? 1 : 2][counter];
}

uint64_t counted(slc_counter counter) { return counted_on(the.device, counter); }

size_t if_own_memory(size_t bytes) { return the.info->shares_host_memory ? 0 : bytes; }

bool replay_is_on(void) {
    const char *setting = getenv("SLUICE_REPLAY");
    return !setting || strcmp(setting, "0") != 0;
}
