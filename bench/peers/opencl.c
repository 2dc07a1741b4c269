/* OpenCL by hand, on the one driver that the benchmark lets it see: an in-order queue and no events, with arguments set
 * only when they change. The form "events" runs a task graph's true edges on an out-of-order queue instead. */
#include "common/model.h"
#include "common/realistic.h"
#include "common/stepper.h"
#include "kernels/on_driver.h"

#include <sched.h>
#include <sluice.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static void open_device(void) {
    const char *name = driver_open(NULL);
    if (!name) trial_skip("no OpenCL device in %s", getenv("OCL_ICD_VENDORS"));
    trial_device(name);
}

static cl_program open_and_build(const char *path) {
    open_device();
    job *source = job_create(path, NULL, "");
    cl_program built = driver_build(source);
    job_destroy(source);
    return built;
}

static cl_kernel create_kernel(const char *name) {
    static cl_program built;
    if (!built) built = open_and_build(SOURCE_ROOT "/bench/common/kernels.cl");
    return driver_kernel(built, name);
}

static void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
    CL(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

static void set_number(cl_kernel kernel, cl_uint index, uint32_t value) {
    CL(clSetKernelArg(kernel, index, sizeof value, &value));
}

static void launch_one(cl_command_queue on, cl_kernel kernel, cl_uint count, const cl_event *after, cl_event *event) {
    const size_t one = 1;
    CL(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, &one, count, count ? after : NULL, event));
}

static void copy(void *buffer, size_t direction, void *host, size_t size) {
    if (direction == TO_HOST)
        CL(clEnqueueReadBuffer(driver_queue, buffer, CL_FALSE, 0, size, host, 0, NULL, NULL));
    else
        CL(clEnqueueWriteBuffer(driver_queue, buffer, CL_FALSE, 0, size, host, 0, NULL, NULL));
    CL(clFinish(driver_queue));
}

static uint32_t read_number(cl_mem buffer) {
    uint32_t number;
    copy(buffer, TO_HOST, &number, sizeof number);
    return number;
}

static void release(cl_kernel kernel, const cl_mem *buffers, size_t count) {
    CL(clReleaseKernel(kernel));
    while (count--) CL(clReleaseMemObject(buffers[count]));
}

static void run_advances(trial *t, size_t launches, bool wait_for_each) {
    uint32_t model = 0;
    cl_kernel advance = create_kernel("advance");
    cl_mem x = driver_buffer(sizeof model, &model);
    set_buffer(advance, 0, x);
    set_number(advance, 1, 1);
    for (; trial_next(t); check_chain(&model, t->count * launches, read_number(x))) {
        trial_start();
        for (size_t i = 0; i < t->count * launches; i++) {
            launch_one(driver_queue, advance, 0, NULL, NULL);
            if (wait_for_each) CL(clFinish(driver_queue));
        }
        CL(clFinish(driver_queue));
        trial_stop(t->count * launches);
    }
    release(advance, &x, 1);
}

static void run_chain(trial *t) { run_advances(t, ROUND, false); }
static void run_round_trip(trial *t) { run_advances(t, 1, true); }

static void run_changing(trial *t) {
    uint32_t model = 0;
    cl_kernel carry = create_kernel("carry");
    cl_mem x[2] = {driver_buffer(sizeof model, &model), driver_buffer(sizeof model, &model)};
    for (; trial_next(t); check_changing(&model, t->count * ROUND, read_number(x[0]))) {
        trial_start();
        for (size_t i = 0; i < t->count * ROUND; i++) {
            set_buffer(carry, 0, x[i % 2]);
            set_buffer(carry, 1, x[1 - i % 2]);
            set_number(carry, 2, (uint32_t)i);
            launch_one(driver_queue, carry, 0, NULL, NULL);
        }
        CL(clFinish(driver_queue));
        trial_stop(t->count * ROUND);
    }
    release(carry, x, 2);
}

static void CL_CALLBACK count_call(cl_event event, cl_int status, void *calls) {
    (void)event;
    atomic_fetch_add((atomic_size_t *)calls, status == CL_COMPLETE);
}

/* Zero, unless the driver is sluice's. */
static double counted(slc_counter counter) {
    cl_device_id device;
    cl_platform_id platform;
    CL(clGetCommandQueueInfo(driver_queue, CL_QUEUE_DEVICE, sizeof device, (void *)&device, NULL));
    CL(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, (void *)&platform, NULL));
    cl_int (*get)(cl_device_id, cl_uint, cl_ulong *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clGetDeviceCounterSLUICE");
    cl_ulong total = 0;
    if (get) CL(get(device, counter, &total));
    return (double)total;
}

/* One launch as libraries make it: every argument, and an event. A variant adds a habit of some of them. */
static void launch_as_client(cl_command_queue on, cl_kernel carry, cl_mem x[2], size_t i, atomic_size_t *calls) {
    cl_event event;
    set_buffer(carry, 0, x[i % 2]);
    set_buffer(carry, 1, x[1 - i % 2]);
    set_number(carry, 2, (uint32_t)i);
    launch_one(on, carry, 0, NULL, &event);
    if (calls) CL(clSetEventCallback(event, CL_COMPLETE, count_call, calls));
    if (calls) CL(clFlush(on));
    CL(clReleaseEvent(event));
}

static void run_client(trial *t) {
    static atomic_size_t calls;
    const char *variant = t->variant ? t->variant : "";
    bool calls_back = !strcmp(variant, "callbacks"), makes_objects = !strcmp(variant, "objects");
    uint32_t model = 0;
    cl_kernel carry = create_kernel("carry");
    cl_command_queue on = driver_create_queue(strcmp(variant, "profiling") != 0 ? 0 : CL_QUEUE_PROFILING_ENABLE);
    cl_mem x[2] = {driver_buffer(sizeof model, &model), driver_buffer(sizeof model, &model)};
    for (; trial_next(t); check_changing(&model, t->count * ROUND, read_number(x[0]))) {
        double commands = counted(SLC_COMMANDS), replayed = counted(SLC_REPLAYED_COMMANDS);
        calls = 0;
        trial_start();
        for (size_t i = 0; i < t->count * ROUND; i++) {
            if (makes_objects) {
                release(carry, &x[1 - i % 2], 1);
                carry = create_kernel("carry");
                x[1 - i % 2] = driver_buffer(sizeof model, NULL);
            }
            launch_as_client(on, carry, x, i, calls_back ? &calls : NULL);
        }
        CL(clFinish(on));
        while (calls_back && calls < t->count * ROUND) sched_yield();
        trial_stop(t->count * ROUND);
        commands = counted(SLC_COMMANDS) - commands;
        if (commands > 0) trial_note("replayed %", 100 * (counted(SLC_REPLAYED_COMMANDS) - replayed) / commands);
    }
    CL(clReleaseCommandQueue(on));
    release(carry, x, 2);
}

static void submit_round(cl_command_queue on, cl_kernel cell, const pattern *graph, const cl_mem *cells) {
    bool in_order = on == driver_queue;
    cl_event events[MAX_TASKS] = {0}, after[3];
    for (unsigned i = 0; i < graph->task_count; i++) {
        const task *k = &graph->tasks[i];
        for (cl_uint a = 0; a < 4; a++) set_buffer(cell, a, cells[a < 3 ? k->in[a] : k->out]);
        for (unsigned a = 0; !in_order && a < k->after_count; a++) after[a] = events[k->after[a]];
        launch_one(on, cell, in_order ? 0 : k->after_count, after, in_order ? NULL : &events[i]);
    }
    if (in_order) return;
    CL(clEnqueueBarrierWithWaitList(on, 0, NULL, NULL));
    for (unsigned i = 0; i < graph->task_count; i++) CL(clReleaseEvent(events[i]));
}

static void run_tasks(trial *t) {
    pattern graph;
    cl_mem cells[MAX_TASKS] = {0};
    uint32_t found[MAX_TASKS];
    cl_kernel cell = create_kernel("cell");
    cl_command_queue on =
        trial_form_is(t, "events") ? driver_create_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) : driver_queue;
    pattern_create(&graph, t);
    for (size_t i = 0; i < graph.cell_count; i++) cells[i] = driver_buffer(sizeof(uint32_t), &graph.model[i]);
    set_number(cell, 4, graph.grain);
    for (; trial_next(t); pattern_check(&graph, t->count, found, 1)) {
        trial_start();
        for (size_t round = 0; round < t->count; round++) submit_round(on, cell, &graph, cells);
        CL(clFinish(on));
        trial_stop(t->count * graph.task_count);
        for (size_t i = 0; i < graph.cell_count; i++) found[i] = read_number(cells[i]);
    }
    if (on != driver_queue) CL(clReleaseCommandQueue(on));
    release(cell, cells, graph.cell_count);
}

static float *map(cl_mem buffer, cl_map_flags flags, size_t size) {
    cl_int status;
    float *mapped = clEnqueueMapBuffer(driver_queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, &status);
    driver_require("clEnqueueMapBuffer", status);
    return mapped;
}

static void unmap(cl_mem buffer, void *mapped) {
    CL(clEnqueueUnmapMemObject(driver_queue, buffer, mapped, 0, NULL, NULL));
    CL(clFinish(driver_queue));
}

static void run_triad(trial *t) {
    size_t bytes = t->size * sizeof(float);
    cl_kernel triad = create_kernel("triad");
    cl_mem arrays[3];
    for (cl_uint i = 0; i < 3; i++) set_buffer(triad, i, arrays[i] = driver_buffer(bytes, NULL));
    float *b = map(arrays[1], CL_MAP_WRITE, bytes), *c = map(arrays[2], CL_MAP_WRITE, bytes);
    triad_fill(b, c, 0, t->size);
    unmap(arrays[1], b);
    unmap(arrays[2], c);
    CL(clSetKernelArg(triad, 3, sizeof(float), &(float){TRIAD_SCALAR}));
    for (size_t rounds = 0; trial_next(t);) {
        trial_start();
        for (size_t round = 0; round < t->count; round++, rounds++) {
            for (cl_uint i = 0; i < 2; i++) set_buffer(triad, i, arrays[(rounds + i) % 2]);
            CL(clEnqueueNDRangeKernel(driver_queue, triad, 1, NULL, &t->size, NULL, 0, NULL, NULL));
        }
        CL(clFinish(driver_queue));
        trial_stop(3 * bytes * t->count);
        float *latest = map(arrays[(rounds + 1) % 2], CL_MAP_READ, bytes);
        check_triad(t, rounds, latest);
        unmap(arrays[(rounds + 1) % 2], latest);
    }
    release(triad, arrays, 3);
}

static void run_transfer(trial *t) {
    open_device();
    cl_mem buffer = driver_buffer(t->size, NULL);
    time_transfers(t, copy, buffer, NULL);
    CL(clReleaseMemObject(buffer));
}

typedef struct stepping {
    const trial *trial;
    stepper method;
    cl_kernel kernels[STEP_KERNELS];
    cl_mem arrays[STEP_ARRAYS];
} stepping;

/* Each temporary is made before its launch and released after its last use. */
static void launch_stage(stepping *s, int index) {
    const step_launch *next = &s->method.launches[index];
    cl_kernel kernel = s->kernels[next->kernel];
    if (next->out) s->arrays[next->out] = driver_buffer(s->trial->size * sizeof(float), NULL);
    const int arrays[] = {next->out, next->x, next->y};
    for (cl_uint i = 0; i < 3; i++) set_buffer(kernel, i, s->arrays[arrays[i]]);
    CL(clSetKernelArg(kernel, 3, sizeof next->c, &next->c));
    CL(clEnqueueNDRangeKernel(driver_queue, kernel, 1, NULL, &s->trial->size, NULL, 0, NULL, NULL));
    for (int i = 1; i < STEP_ARRAYS; i++)
        if (s->method.last_use[i] == index) CL(clReleaseMemObject(s->arrays[i]));
}

static void take_steps(void *data, size_t steps) {
    stepping *s = data;
    while (steps--) {
        for (int i = 0; i < s->method.count; i++) launch_stage(s, i);
        if (s->trial->variant || !steps) CL(clFinish(driver_queue));
    }
}

static void run_stepper(trial *t) {
    stepping s = {t, .method = stepper_for(t)};
    size_t bytes = t->size * sizeof(float);
    float *initial = stepper_initial(t);
    setenv("SLUICE_FUSE", "1", 1); /* the driver reads it once, so this work has a contender of its own */
    cl_program built = open_and_build(SOURCE_ROOT "/bench/common/stepper.cl");
    for (int i = 0; i < STEP_KERNELS; i++) {
        set_number(s.kernels[i] = driver_kernel(built, STEP_KERNEL_NAMES[i]), 4, (uint32_t)t->size);
        /* The answer needs the kernel to be compiled, which the first steps do not include. */
        CL(clGetKernelWorkGroupInfo(s.kernels[i], NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), &(size_t){0}, NULL));
    }
    s.arrays[0] = driver_buffer(bytes, initial);
    while (trial_next(t)) {
        settle(t, take_steps, &s);
        copy(s.arrays[0], TO_DEVICE, initial, bytes);
        double commands = counted(SLC_COMMANDS), fused = counted(SLC_FUSED_COMMANDS);
        trial_start();
        take_steps(&s, t->count);
        trial_stop(t->count);
        trial_note("fused %", 100 * (counted(SLC_FUSED_COMMANDS) - fused) / (counted(SLC_COMMANDS) - commands));
        float *state = map(s.arrays[0], CL_MAP_READ, bytes);
        stepper_check(t, state, t->count);
        unmap(s.arrays[0], state);
    }
    for (int i = 0; i < STEP_KERNELS; i++) release(s.kernels[i], s.arrays, !i);
    CL(clReleaseProgram(built));
    trial_free(initial, bytes);
}

static void run_realistic(trial *t) {
    realistic subject;
    driver_run run;
    open_device();
    realistic_create(&subject, t);
    driver_run_open(&run, subject.chosen.work);
    for (uint32_t output = subject.chosen.output; trial_next(t); realistic_check(&subject)) {
        trial_start();
        for (size_t round = 0; round < t->count; round++) driver_run_submit(&run);
        CL(clFinish(driver_queue));
        trial_stop(t->count);
        driver_read(run.buffers[output], subject.result, run.work->sizes[output]);
    }
    driver_run_close(&run);
    realistic_destroy(&subject);
}

static void run_cold(trial *t) {
    realistic subject;
    driver_run run;
    open_device();
    realistic_create(&subject, t);
    for (uint32_t output = subject.chosen.output; trial_next(t); realistic_check(&subject))
        for (size_t round = 0; round < t->count; round++) {
            realistic_vary(&subject);
            trial_start();
            driver_run_open(&run, subject.chosen.work);
            driver_run_submit(&run);
            driver_read(run.buffers[output], subject.result, run.work->sizes[output]);
            trial_stop(1);
            driver_run_close(&run);
        }
    realistic_destroy(&subject);
}

int main(void) {
    static const work WORKS[] = {
        {"chain", run_chain},
        {"changing", run_changing},
        {"round-trip", run_round_trip},
        {"tasks", run_tasks},
        {"triad", run_triad},
        {"transfer", run_transfer},
        {"kernels", run_realistic},
        {"cold", run_cold},
        {"client", run_client},
        {"stepper", run_stepper},
        {0},
    };
    return trial_serve(WORKS);
}
