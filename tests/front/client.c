#include "client.h"

client the;

static const char SOURCE[] =
    "kernel void step(global uint *x, uint k) { x[get_global_id(0)] = x[get_global_id(0)] * 31 + k; }\n"
    "kernel void step_into(global const uint *in, global uint *out, uint k) {\n"
    "    out[get_global_id(0)] = in[get_global_id(0)] * 31 + k;\n"
    "}\n";

static const char *selector(void) { return getenv("SLUICE_TEST_DEVICE") ? getenv("SLUICE_TEST_DEVICE") : "cpu:0"; }

bool on_backend(const char *backend) { return !strncmp(selector(), backend, strlen(backend)); }

void check_code(const char *file, int line, const char *call, cl_int found, cl_int expected, const char *words) {
    if (found != expected)
        test_fail(file, line, "%s\n  gave %d, not %d\n  message: %s", call, found, expected, the.message);
    if (*words) test_text(file, line, "the callback's message", the.message, words, false);
}

static void CL_CALLBACK note_message(const char *message, const void *bytes, size_t size, void *to) {
    (void)bytes, (void)size;
    snprintf(to, sizeof the.message, "%s", message);
}

#define KEEPER(name, type, release)                                                                                    \
    static void drop_##name(void *kept) { CHECK_CL(release(kept)); }                                                   \
    type keep_##name(type made) {                                                                                      \
        if (!made) FAIL("no " #name " was made: %s", the.message);                                                     \
        test_defer(drop_##name, made);                                                                                 \
        return made;                                                                                                   \
    }
KEEPER(context, cl_context, clReleaseContext)
KEEPER(queue, cl_command_queue, clReleaseCommandQueue)
KEEPER(memory, cl_mem, clReleaseMemObject)
KEEPER(program, cl_program, clReleaseProgram)
KEEPER(kernel, cl_kernel, clReleaseKernel)

static void finish(void *queue) { CHECK_CL(clFinish(queue)); }

cl_command_queue new_queue(cl_command_queue_properties flags) {
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};
    cl_command_queue queue = keep_queue(clCreateCommandQueueWithProperties(the.context, the.device, properties, NULL));
    test_defer(finish, queue);
    return queue;
}

cl_program new_source(const char *source) {
    return keep_program(clCreateProgramWithSource(the.context, 1, &source, NULL, NULL));
}

cl_kernel new_kernel(const char *source, const char *name) {
    cl_program program = new_source(source);
    CHECK_CL(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0 -cl-kernel-arg-info", NULL, NULL));
    return keep_kernel(clCreateKernel(program, name, NULL));
}

/* Batches are closed by no clock, since cases count them. */
void set_up(void) {
    if (!the.platform) {
        setenv("SLUICE_OPENCL_DEVICES", selector(), 1);
        setenv("SLUICE_DISCRETE_CPUS", "1", 1);
        setenv("SLUICE_LINGER_US", "20000", 1);
        CHECK_CL(clGetPlatformIDs(1, &the.platform, NULL));
        CHECK_CL(clGetDeviceIDs(the.platform, CL_DEVICE_TYPE_ALL, 1, &the.device, NULL));
    }
    the.context = keep_context(clCreateContext(NULL, 1, &the.device, note_message, the.message, NULL));
    the.queue = new_queue(0);
    the.step = new_kernel(SOURCE, "step");
    CHECK_CL(clGetKernelInfo(the.step, CL_KERNEL_PROGRAM, sizeof the.program, (void *)&the.program, NULL));
}

uint32_t *host_words(size_t count, uint32_t first) {
    uint32_t *words = test_memory(count * sizeof *words);
    for (uint32_t i = 0; i < count; i++) words[i] = first + i;
    return words;
}

cl_mem new_words(uint32_t first) {
    return keep_memory(clCreateBuffer(the.context, CL_MEM_COPY_HOST_PTR, BYTES, host_words(WORDS, first), NULL));
}

static void drop_event(void *slot) {
    cl_event event = *(cl_event *)slot;
    if (!event) return;
    clSetUserEventStatus(event, CL_COMPLETE);
    CHECK_CL(clReleaseEvent(event));
}

cl_event *new_slot(void) {
    cl_event *slot = test_memory(sizeof *slot);
    test_defer(drop_event, (void *)slot);
    return slot;
}

cl_event *new_user_event(void) {
    cl_event *slot = new_slot();
    CHECK((*slot = clCreateUserEvent(the.context, NULL)));
    return slot;
}

void *extension(const char *name) {
    void *found = clGetExtensionFunctionAddressForPlatform(the.platform, name);
    if (!found) FAIL("the driver has no %s", name);
    return found;
}

void step(cl_command_queue queue, cl_mem x, uint32_t k, const cl_event *after, cl_event *event) {
    CHECK_CL(clSetKernelArg(the.step, 0, sizeof x, (void *)&x));
    CHECK_CL(clSetKernelArg(the.step, 1, sizeof k, &k));
    CHECK_CL(clEnqueueNDRangeKernel(queue, the.step, 1, NULL, &(size_t){WORDS}, NULL, after != NULL, after, event));
}

cl_int status_of(cl_event event) {
    cl_int status;
    CHECK_CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

uint64_t counter(slc_counter which) {
    cl_int (*get)(cl_device_id, cl_uint, cl_ulong *) = extension("clGetDeviceCounterSLUICE");
    cl_ulong total;
    CHECK_CL(get(the.device, which, &total));
    return total;
}

void *read_buffer(cl_mem buffer, size_t size) {
    void *bytes = test_memory(size);
    CHECK_CL(clEnqueueReadBuffer(the.queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    return bytes;
}
