/* OpenCL by hand, on the one driver that the benchmark lets it see: an in-order queue and no events, with arguments set
 * only when they change. The form "events" runs a task graph's true edges on an out-of-order queue instead. */
#define CL_TARGET_OPENCL_VERSION 120
#include "common/model.h"

#include <CL/cl.h>
#include <stdlib.h>

#define CL(call) require(#call, call)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void require(const char *call, cl_int status) {
    if (status != CL_SUCCESS) trial_fail("%s gave %d", call, status);
}

static cl_command_queue create_queue(cl_command_queue_properties properties) {
    cl_int status;
    cl_command_queue created = clCreateCommandQueue(context, device, properties, &status);
    require("clCreateCommandQueue", status);
    return created;
}

static void open_device(void) {
    cl_platform_id platform;
    cl_int status;
    char name[256] = "";
    if (context) return;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        trial_skip("no OpenCL device in %s", getenv("OCL_ICD_VENDORS"));
    CL(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    trial_device(name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require("clCreateContext", status);
    queue = create_queue(0);
}

static cl_program build(const char *path) {
    cl_int status;
    char *source = trial_read_source(path);
    open_device();
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &status);
    require("clCreateProgramWithSource", status);
    free(source);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS) return program;
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    trial_fail("cannot build %s: %s", path, log);
}

static cl_kernel kernel_of(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    require("clCreateKernel", status);
    return kernel;
}

static cl_kernel create_kernel(const char *name) {
    static cl_program program;
    if (!program) program = build("bench/common/kernels.cl");
    return kernel_of(program, name);
}

static cl_mem create_buffer(size_t size, const void *initial) {
    cl_int status;
    open_device();
    cl_mem buffer = clCreateBuffer(context, initial ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)initial, &status);
    require("clCreateBuffer", status);
    return buffer;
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
        CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, host, 0, NULL, NULL));
    else
        CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, host, 0, NULL, NULL));
    CL(clFinish(queue));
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
    cl_mem x = create_buffer(sizeof model, &model);
    set_buffer(advance, 0, x);
    set_number(advance, 1, 1);
    for (; trial_next(t); check_chain(&model, t->count * launches, read_number(x))) {
        trial_start();
        for (size_t i = 0; i < t->count * launches; i++) {
            launch_one(queue, advance, 0, NULL, NULL);
            if (wait_for_each) CL(clFinish(queue));
        }
        CL(clFinish(queue));
        trial_stop(t->count * launches);
    }
    release(advance, &x, 1);
}

static void run_chain(trial *t) { run_advances(t, ROUND, false); }
static void run_round_trip(trial *t) { run_advances(t, 1, true); }

static void run_changing(trial *t) {
    uint32_t model = 0;
    cl_kernel carry = create_kernel("carry");
    cl_mem x[2] = {create_buffer(sizeof model, &model), create_buffer(sizeof model, &model)};
    for (; trial_next(t); check_changing(&model, t->count * ROUND, read_number(x[0]))) {
        trial_start();
        for (size_t i = 0; i < t->count * ROUND; i++) {
            set_buffer(carry, 0, x[i % 2]);
            set_buffer(carry, 1, x[1 - i % 2]);
            set_number(carry, 2, (uint32_t)i);
            launch_one(queue, carry, 0, NULL, NULL);
        }
        CL(clFinish(queue));
        trial_stop(t->count * ROUND);
    }
    release(carry, x, 2);
}

static void submit_round(cl_command_queue on, cl_kernel cell, const pattern *graph, const cl_mem *cells) {
    bool in_order = on == queue;
    cl_event events[MAX_TASKS], after[3];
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
    cl_mem cells[MAX_TASKS];
    uint32_t found[MAX_TASKS];
    cl_kernel cell = create_kernel("cell");
    cl_command_queue on = trial_form_is(t, "events") ? create_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) : queue;
    pattern_create(&graph, t);
    for (size_t i = 0; i < graph.cell_count; i++) cells[i] = create_buffer(sizeof(uint32_t), &graph.model[i]);
    set_number(cell, 4, graph.grain);
    for (; trial_next(t); pattern_check(&graph, t->count, found, 1)) {
        trial_start();
        for (size_t round = 0; round < t->count; round++) submit_round(on, cell, &graph, cells);
        CL(clFinish(on));
        trial_stop(t->count * graph.task_count);
        for (size_t i = 0; i < graph.cell_count; i++) found[i] = read_number(cells[i]);
    }
    if (on != queue) CL(clReleaseCommandQueue(on));
    release(cell, cells, graph.cell_count);
}

static float *map(cl_mem buffer, cl_map_flags flags, size_t size) {
    cl_int status;
    float *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, &status);
    require("clEnqueueMapBuffer", status);
    return mapped;
}

static void unmap(cl_mem buffer, void *mapped) {
    CL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    CL(clFinish(queue));
}

static void run_triad(trial *t) {
    size_t bytes = t->size * sizeof(float);
    cl_kernel triad = create_kernel("triad");
    cl_mem arrays[3];
    for (cl_uint i = 0; i < 3; i++) set_buffer(triad, i, arrays[i] = create_buffer(bytes, NULL));
    float *b = map(arrays[1], CL_MAP_WRITE, bytes), *c = map(arrays[2], CL_MAP_WRITE, bytes);
    triad_fill(b, c, 0, t->size);
    unmap(arrays[1], b);
    unmap(arrays[2], c);
    while (trial_next(t)) {
        CL(clSetKernelArg(triad, 3, sizeof(float), &(float){triad_scalar(t)}));
        trial_start();
        for (size_t round = 0; round < t->count; round++)
            CL(clEnqueueNDRangeKernel(queue, triad, 1, NULL, &t->size, NULL, 0, NULL, NULL));
        CL(clFinish(queue));
        trial_stop(3 * bytes * t->count);
        float *a = map(arrays[0], CL_MAP_READ, bytes);
        check_triad(t, a);
        unmap(arrays[0], a);
    }
    release(triad, arrays, 3);
}

static void run_transfer(trial *t) {
    cl_mem buffer = create_buffer(t->size, NULL);
    time_transfers(t, copy, buffer, NULL);
    CL(clReleaseMemObject(buffer));
}

int main(void) {
    static const work WORKS[] = {
        {"chain", run_chain},
        {"changing", run_changing},
        {"round-trip", run_round_trip},
        {"tasks", run_tasks},
        {"triad", run_triad},
        {"transfer", run_transfer},
        {0},
    };
    return trial_serve(WORKS);
}
