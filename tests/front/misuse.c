/* A bad call gets the specification's code and a sentence, and changes nothing. */
#include "client.h"

TEST(handles_that_are_null_released_or_foreign_are_refused) {
    set_up();
    cl_mem released = clCreateBuffer(the.context, 0, BYTES, NULL, NULL), wild = (cl_mem)(void *)test_memory(64);
    CHECK_CL(clReleaseMemObject(released));
    CHECK_EQ(clReleaseMemObject(released), CL_INVALID_MEM_OBJECT);
    CHECK_EQ(clRetainMemObject(released), CL_INVALID_MEM_OBJECT);
    CHECK_EQ(clFinish(NULL), CL_INVALID_COMMAND_QUEUE);
    char byte;
    const struct {
        cl_mem given;
        const char *words;
    } cases[] = {{NULL, "clEnqueueReadBuffer: buffer is NULL, but must be a memory object"},
                 {released, "has been released"},
                 {(cl_mem)(void *)the.step, "is a kernel"},
                 {wild, "is no object of sluice's"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_CODE(clEnqueueReadBuffer(the.queue, cases[i].given, CL_TRUE, 0, 1, &byte, 0, NULL, NULL),
                   CL_INVALID_MEM_OBJECT, cases[i].words);
    CHECK_CODE(clSetKernelArg(the.step, 0, 8, &(uint64_t){12345}), CL_INVALID_MEM_OBJECT, "argument 0 of step");
    CHECK_CODE(clEnqueueBarrierWithWaitList(the.queue, 1, &(cl_event){NULL}, NULL), CL_INVALID_EVENT_WAIT_LIST, "NULL");

    cl_mem first = new_words(0);
    set_up();
    CHECK_CODE(clEnqueueFillBuffer(the.queue, first, &byte, 1, 0, 1, 0, NULL, NULL), CL_INVALID_CONTEXT, "another");
}

TEST(a_release_too_many_does_not_take_the_drivers_own_hold) {
    set_up();
    cl_command_queue queue = clCreateCommandQueueWithProperties(the.context, the.device, NULL, NULL);
    cl_event *event = new_slot();
    step(queue, new_words(0), 1, NULL, event);
    CHECK_CL(clReleaseCommandQueue(queue));
    CHECK_CODE(clReleaseCommandQueue(queue), CL_INVALID_COMMAND_QUEUE, "has been released");
    CHECK_CL(clWaitForEvents(1, event));
}

static cl_int launch(cl_kernel kernel, size_t size, size_t group) {
    cl_event untouched = NULL;
    cl_int error =
        clEnqueueNDRangeKernel(the.queue, kernel, 1, NULL, &size, group ? &group : NULL, 0, NULL, &untouched);
    CHECK(!untouched == (error != CL_SUCCESS));
    if (untouched) CHECK_CL(clWaitForEvents(1, &untouched) | clReleaseEvent(untouched));
    return error;
}

DEVICE_TEST(a_bad_launch_names_what_is_wrong) {
    set_up();
    cl_mem x = clCreateBuffer(the.context, 0, BYTES, NULL, NULL);
    CHECK_CODE(clSetKernelArg(the.step, 2, 4, &(int){0}), CL_INVALID_ARG_INDEX, "step has 2 arguments");
    CHECK_CODE(clSetKernelArg(the.step, 1, 8, &(double){0}), CL_INVALID_ARG_SIZE,
               "clSetKernelArg: argument 1 of step is \"uint k\" (4 bytes), but arg_size is 8");
    CHECK_CL(clSetKernelArg(the.step, 0, sizeof x, (void *)&x));
    CHECK_CODE(launch(the.step, WORDS, 0), CL_INVALID_KERNEL_ARGS, "\"k\", has not been set");
    CHECK_CL(clSetKernelArg(the.step, 1, 4, &(int){0}));
    CHECK_CODE(launch(the.step, WORDS, 7), CL_INVALID_WORK_GROUP_SIZE, "does not divide");
    CHECK_CODE(launch(the.step, 1 << 24, 1 << 24), CL_INVALID_WORK_ITEM_SIZE, "limit");
    CHECK_CL(launch(the.step, 0, 0));
    CHECK_CL(clReleaseMemObject(x));
    for (int i = 0; i < 200; i++) new_words(0); /* one of which takes its place */
    CHECK_CODE(launch(the.step, WORDS, 0), CL_INVALID_KERNEL_ARGS, "released since it was set");

    cl_kernel fixed =
        new_kernel("__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(local int *x) { *x = 1; }", "k");
    CHECK_CL(clSetKernelArg(fixed, 0, 4, NULL));
    CHECK_CODE(launch(fixed, 16, 16), CL_INVALID_WORK_GROUP_SIZE, "requires a group of 8");
    CHECK_CL(clSetKernelArg(fixed, 0, 1 << 30, NULL));
    CHECK_CODE(launch(fixed, 16, 8), CL_OUT_OF_RESOURCES, "local memory");
}

TEST(sizes_and_flags_of_memory_are_checked_without_overflow) {
    set_up();
    cl_mem x = new_words(0),
           hidden = keep_memory(clCreateBuffer(the.context, CL_MEM_HOST_NO_ACCESS, BYTES, NULL, NULL));
    char bytes[8];
    const size_t far[] = {0, SIZE_MAX / 2, 0}, zero[3] = {0}, region[] = {4, 1, 1};
    CHECK_CODE(clEnqueueReadBuffer(the.queue, x, CL_TRUE, SIZE_MAX, 2, bytes, 0, NULL, NULL), CL_INVALID_VALUE,
               "past the end");
    CHECK_CODE(clEnqueueReadBufferRect(the.queue, x, CL_TRUE, far, zero, region, 8, 0, 0, 0, bytes, 0, NULL, NULL),
               CL_INVALID_VALUE, "overflows");
    CHECK_CODE(clEnqueueReadBuffer(the.queue, hidden, CL_TRUE, 0, 2, bytes, 0, NULL, NULL), CL_INVALID_OPERATION,
               "flags");
    CHECK_CODE(clEnqueueFillBuffer(the.queue, x, bytes, 3, 0, 6, 0, NULL, NULL), CL_INVALID_VALUE, "power of 2");
    CHECK_NOT_MADE(clCreateBuffer(the.context, 0, SIZE_MAX, NULL, &error), CL_INVALID_BUFFER_SIZE, "must be from 1");
    CHECK_NOT_MADE(clCreateBuffer(the.context, 0, 8, bytes, &error), CL_INVALID_HOST_PTR, "neither");
    CHECK_NOT_MADE(clCreateSubBuffer(x, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){4, 4}, &error),
                   CL_MISALIGNED_SUB_BUFFER_OFFSET, "multiple of 128");
    CHECK_CODE(clGetMemObjectInfo(x, CL_MEM_SIZE, 4, bytes, NULL), CL_INVALID_VALUE, "has 8 bytes");
    CHECK_NOT_MADE(clCreatePipe(the.context, 0, 4, 4, NULL, &error), CL_INVALID_OPERATION, "no pipes");
}
