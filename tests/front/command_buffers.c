/* Command buffers. The extensions are provisional, so their types are stated here and not taken from the headers. */
#include "client.h"

typedef struct setting {
    cl_uint index;
    size_t size;
    const void *value;
} setting;

typedef struct config {
    void *command;
    cl_uint argument_count, pointer_count, exec_info_count, dimensions;
    const setting *arguments, *pointers, *exec_infos;
    const size_t *offset, *size, *group;
} config;

static struct {
    void *(*create)(cl_uint, const cl_command_queue *, const cl_properties *, cl_int *);
    cl_int (*launch)(void *, void *, void *, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *,
                     cl_uint, const cl_uint *, cl_uint *, void **);
    cl_int (*copy)(void *, void *, void *, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint, const cl_uint *, cl_uint *,
                   void **);
    cl_int (*finalize)(void *), (*release)(void *);
    cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);
    cl_int (*update)(void *, cl_uint, const cl_uint *, const config **);
} khr;

static void release(void *buffer) { CHECK_CL(khr.release(buffer)); }

static void *new_command_buffer(cl_command_queue queue) {
    khr.create = extension("clCreateCommandBufferKHR");
    khr.launch = extension("clCommandNDRangeKernelKHR");
    khr.copy = extension("clCommandCopyBufferKHR");
    khr.finalize = extension("clFinalizeCommandBufferKHR");
    khr.release = extension("clReleaseCommandBufferKHR");
    khr.enqueue = extension("clEnqueueCommandBufferKHR");
    khr.update = extension("clUpdateMutableCommandsKHR");
    void *buffer = khr.create(1, &queue, (cl_properties[]){0x1293, 3 /* simultaneous and mutable */, 0}, NULL);
    CHECK(buffer);
    test_defer(release, buffer);
    return buffer;
}

static cl_uint record_step(void *buffer, cl_mem x, uint32_t k, cl_uint after, void **handle) {
    cl_uint point;
    CHECK_CL(clSetKernelArg(the.step, 0, sizeof x, (void *)&x) | clSetKernelArg(the.step, 1, sizeof k, &k));
    CHECK_CL(khr.launch(buffer, NULL, NULL, the.step, 1, NULL, &(size_t){WORDS}, NULL, after != 0,
                        after ? &after : NULL, &point, handle));
    return point;
}

DEVICE_TEST(a_command_buffer_keeps_its_sync_points_and_its_memory) {
    set_up();
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    void *buffer = new_command_buffer(queue);
    cl_mem x = clCreateBuffer(the.context, CL_MEM_COPY_HOST_PTR, BYTES, host_words(WORDS, 0), NULL), y = new_words(0);
    cl_uint last = record_step(buffer, x, 2, record_step(buffer, x, 1, 0, NULL), NULL);
    CHECK_CODE(khr.copy(buffer, NULL, NULL, x, y, 0, 0, BYTES, 1, &(cl_uint){9}, NULL, NULL), -1139,
               "9 is no sync point");
    CHECK_CL(khr.copy(buffer, NULL, NULL, x, y, 0, 0, BYTES, 1, &last, NULL, NULL));
    CHECK_CL(clReleaseMemObject(x));
    CHECK_CODE(khr.enqueue(0, NULL, buffer, 0, NULL, NULL), CL_INVALID_OPERATION, "not been finalized");
    CHECK_CL(khr.finalize(buffer));
    CHECK_CODE(khr.copy(buffer, NULL, NULL, y, y, 0, 4, 4, 0, NULL, NULL, NULL), CL_INVALID_OPERATION, "finalized");
    CHECK_WORDS(y, i);

    cl_event *first = new_slot();
    CHECK_CL(khr.enqueue(0, NULL, buffer, 0, NULL, first));
    CHECK_CL(khr.enqueue(1, &the.queue, buffer, 1, first, NULL));
    CHECK_WORDS(y, stepped(stepped(stepped(stepped(i, 1), 2), 1), 2));
}

DEVICE_TEST(an_update_changes_later_enqueues_and_a_bad_one_nothing) {
    set_up();
    void *buffer = new_command_buffer(the.queue), *handle;
    cl_mem x = new_words(0), y = new_words(0);
    record_step(buffer, x, 1, 0, &handle);
    CHECK_CL(khr.finalize(buffer));
    cl_event *start = new_user_event();
    CHECK_CL(khr.enqueue(0, NULL, buffer, 1, start, NULL));

    setting settings[] = {{0, sizeof y, (void *)&y}, {1, 8, &(uint64_t){7}}};
    const config change = {handle, 2, .arguments = settings, .size = &(size_t){WORDS / 2}}, *list = &change;
    CHECK_CODE(khr.update(buffer, 1, &(cl_uint){0}, &list), CL_INVALID_ARG_SIZE, "argument 1 of step");
    CHECK_CL(khr.enqueue(0, NULL, buffer, 0, NULL, NULL));
    settings[1] = (setting){1, 4, &(uint32_t){7}};
    CHECK_CL(khr.update(buffer, 1, &(cl_uint){0}, &list));
    CHECK_CL(khr.enqueue(0, NULL, buffer, 0, NULL, NULL));
    CHECK_CL(clSetUserEventStatus(*start, CL_COMPLETE));
    CHECK_WORDS(x, stepped(stepped(i, 1), 1));
    CHECK_WORDS(y, i < WORDS / 2 ? stepped(i, 7) : i);
}

DEVICE_TEST(a_recorded_launch_may_get_its_arguments_later) {
    set_up();
    void *buffer = new_command_buffer(the.queue), *handle;
    cl_mem x = new_words(0);
    CHECK_CODE(khr.launch(buffer, NULL, NULL, the.step, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL, NULL),
               CL_INVALID_KERNEL_ARGS, "has not been set");
    CHECK_CL(khr.launch(buffer, NULL, NULL, the.step, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL, &handle));
    CHECK_CL(khr.finalize(buffer));
    CHECK_CODE(khr.enqueue(0, NULL, buffer, 0, NULL, NULL), CL_INVALID_OPERATION, "have not been set");
    const config change = {handle, 2, .arguments = (setting[]){{0, sizeof x, (void *)&x}, {1, 4, &(uint32_t){3}}}};
    CHECK_CL(khr.update(buffer, 1, &(cl_uint){0}, &(const config *){&change}));
    CHECK_CL(khr.enqueue(0, NULL, buffer, 0, NULL, NULL));
    CHECK_WORDS(x, stepped(i, 3));
}
