/* Buffers: views, host pointers, maps, rectangles, and the reuse of their memory. */
#include "client.h"

DEVICE_TEST(a_sub_buffer_is_a_window_that_outlives_its_parents_handle) {
    set_up();
    cl_mem parent = clCreateBuffer(the.context, CL_MEM_COPY_HOST_PTR, 2 * BYTES, host_words(2 * WORDS, 0), NULL);
    cl_buffer_region region = {BYTES / 2, BYTES};
    cl_mem part = keep_memory(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
    step(the.queue, part, 5, NULL, NULL);
    CHECK_ARRAY(read_buffer(parent, 2 * BYTES), 2 * WORDS, i - WORDS / 2 < WORDS ? stepped(i, 5) : i);
    CHECK_CL(clReleaseMemObject(parent));
    CHECK_WORDS(part, stepped(i + WORDS / 2, 5));
}

static uint32_t *map(cl_mem buffer, cl_bool blocks, cl_map_flags flags, const cl_event *after, cl_event *event) {
    cl_int error;
    void *mapped = clEnqueueMapBuffer(the.queue, buffer, blocks, flags, 0, BYTES, after != NULL, after, event, &error);
    CHECK_CL(error);
    return mapped;
}

DEVICE_TEST(a_host_pointer_is_what_maps_show_however_it_is_aligned) {
    set_up();
    for (uint32_t shift = 0; shift < 2; shift++) {
        uint32_t *host = host_words(WORDS + 1, 0) + shift;
        cl_mem x = keep_memory(clCreateBuffer(the.context, CL_MEM_USE_HOST_PTR, BYTES, host, NULL));
        step(the.queue, x, 1, NULL, NULL);
        CHECK(map(x, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, NULL, NULL) == host);
        CHECK_ARRAY(host, WORDS, stepped(i + shift, 1));
        host[3] = 77;
        CHECK_CL(clEnqueueUnmapMemObject(the.queue, x, host, 0, NULL, NULL));
        step(the.queue, x, 2, NULL, NULL);
        CHECK_WORDS(x, stepped(i == 3 ? 77 : stepped(i + shift, 1), 2));
    }
}

DEVICE_TEST(a_map_need_not_block) {
    set_up();
    cl_mem x = new_words(0);
    cl_event *start = new_user_event(), *mapped = new_slot();
    step(the.queue, x, 1, start, NULL);
    uint32_t *words = map(x, CL_FALSE, CL_MAP_READ, NULL, mapped);
    CHECK_EQ(status_of(*mapped), CL_SUBMITTED);
    CHECK_CL(clSetUserEventStatus(*start, CL_COMPLETE));
    CHECK_CL(clWaitForEvents(1, mapped));
    CHECK_ARRAY(words, WORDS, stepped(i, 1));
    CHECK_CL(clEnqueueUnmapMemObject(the.queue, x, words, 0, NULL, NULL));
    CHECK_CODE(clEnqueueUnmapMemObject(the.queue, x, words, 0, NULL, NULL), CL_INVALID_VALUE, "is not where");
}

static uint64_t commands_to_map_and_unmap(cl_mem buffer, cl_map_flags flags) {
    uint64_t before = counter(SLC_COMMANDS);
    CHECK_CL(clEnqueueUnmapMemObject(the.queue, buffer, map(buffer, CL_FALSE, flags, NULL, NULL), 0, NULL, NULL));
    return counter(SLC_COMMANDS) - before;
}

DEVICE_TEST(a_map_copies_only_the_way_that_its_flags_need) {
    set_up();
    cl_bool is_unified;
    CHECK_CL(clGetDeviceInfo(the.device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_unified, &is_unified, NULL));
    cl_mem x = new_words(0);
    CHECK_EQ(commands_to_map_and_unmap(x, CL_MAP_WRITE), is_unified ? 0 : 2);
    CHECK_EQ(commands_to_map_and_unmap(x, CL_MAP_READ), !is_unified);
    CHECK_EQ(commands_to_map_and_unmap(x, CL_MAP_WRITE_INVALIDATE_REGION), !is_unified);
}

DEVICE_TEST(the_parts_of_a_rectangle_are_one_command_on_any_queue) {
    set_up();
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    cl_mem x = new_words(0);
    uint32_t *packed = test_memory(BYTES);
    cl_event *start = new_user_event(), *read = new_slot();
    const size_t origin[] = {4, 1, 1}, zero[3] = {0}, region[] = {8, 2, 3}; /* of 4 slices of 8 rows of 8 words */
    CHECK_CL(clEnqueueReadBufferRect(queue, x, CL_FALSE, origin, zero, region, 32, 256, 0, 0, packed, 1, start, read));
    test_sleep_ms(30);
    CHECK_ARRAY(packed, 12, 0);
    CHECK_CL(clSetUserEventStatus(*start, CL_COMPLETE));
    CHECK_CL(clWaitForEvents(1, read));
    CHECK_ARRAY(packed, 12, 1 + i % 2 + 8 * (1 + i / 2 % 2) + 64 * (1 + i / 4));
    cl_ulong times[4];
    for (cl_uint i = 0; i < 4; i++) {
        CHECK_CL(clGetEventProfilingInfo(*read, CL_PROFILING_COMMAND_QUEUED + i, sizeof *times, &times[i], NULL));
        CHECK(!i || times[i] >= times[i - 1]);
    }
    CHECK_GE(times[2] - times[0], 20000000);
}

DEVICE_TEST(rectangles_may_interleave_but_not_overlap) {
    set_up();
    cl_mem x = new_words(0);
    const size_t left[] = {0, 0, 0}, right[] = {16, 0, 0}, middle[] = {12, 0, 0}, region[] = {16, 32, 1};
    CHECK_CODE(clEnqueueCopyBufferRect(the.queue, x, x, left, middle, region, 32, 0, 32, 0, 0, NULL, NULL),
               CL_MEM_COPY_OVERLAP, "overlap");
    CHECK_CL(clEnqueueCopyBufferRect(the.queue, x, x, left, right, region, 32, 0, 32, 0, 0, NULL, NULL));
    CHECK_WORDS(x, i & ~4u);
}

static void CL_CALLBACK note_end(cl_mem memory, void *ended) {
    (void)memory;
    *(atomic_bool *)ended = true;
}

DEVICE_TEST(a_destructor_comes_after_the_commands_that_use_the_buffer) {
    set_up();
    atomic_bool *ended = test_memory(sizeof *ended);
    cl_event *start = new_user_event();
    cl_mem x = clCreateBuffer(the.context, CL_MEM_USE_HOST_PTR, BYTES, host_words(WORDS, 0), NULL);
    CHECK_CL(clSetMemObjectDestructorCallback(x, note_end, ended));
    step(the.queue, x, 1, start, NULL);
    CHECK_CL(clReleaseMemObject(x));
    test_sleep_ms(30);
    CHECK(!*ended);
    CHECK_CL(clSetUserEventStatus(*start, CL_COMPLETE));
    EVENTUALLY(*ended);
}

/* ---- Reuse ---- */

static const char ADDRESSES[] = "kernel void where(global int *x, global ulong *found) { *found = (ulong)x; }\n"
                                "kernel void slowly(global uint *x, uint rounds) {\n"
                                "    uint value = 1;\n"
                                "    while (rounds--) value = value * value + 3;\n"
                                "    x[0] = value | 1;\n"
                                "}";

static cl_ulong address_of_temporary(cl_kernel where, cl_command_queue queue, cl_mem found) {
    cl_mem temporary = clCreateBuffer(the.context, 0, BYTES, NULL, NULL);
    cl_ulong address;
    CHECK_CL(clSetKernelArg(where, 0, sizeof temporary, (void *)&temporary));
    CHECK_CL(clSetKernelArg(where, 1, sizeof found, (void *)&found));
    CHECK_CL(clEnqueueNDRangeKernel(queue, where, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    CHECK_CL(clReleaseMemObject(temporary));
    CHECK_CL(clEnqueueReadBuffer(queue, found, CL_TRUE, 0, sizeof address, &address, 0, NULL, NULL));
    return address;
}

DEVICE_TEST(a_temporary_takes_the_block_of_the_last_one_on_its_own_queue_only) {
    set_up();
    cl_kernel where = new_kernel(ADDRESSES, "where");
    cl_mem found = new_words(0);
    cl_ulong first = address_of_temporary(where, the.queue, found);
    CHECK_NE(address_of_temporary(where, new_queue(0), found), first);
    CHECK_EQ(address_of_temporary(where, the.queue, found), first);
    new_user_event();
    CHECK_NE(address_of_temporary(where, the.queue, found), first);
}

DEVICE_TEST(temporaries_take_the_same_blocks_in_each_turn_of_a_loop) {
    set_up();
    cl_kernel where = new_kernel(ADDRESSES, "where");
    cl_mem found = new_words(0), pair[2];
    cl_ulong addresses[2];
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < 2; i++)
            step(the.queue, pair[i] = clCreateBuffer(the.context, 0, BYTES, NULL, NULL), 0, NULL, NULL);
        CHECK_CL(clReleaseMemObject(pair[0]));
        CHECK_CL(clReleaseMemObject(pair[1]));
        addresses[turn] = address_of_temporary(where, the.queue, found);
    }
    CHECK_EQ(addresses[0], addresses[1]);
}

/* The old buffer's slow kernel must not write into the new one after another queue has filled it. */
DEVICE_TEST(another_queue_finds_a_reused_block_free_of_its_earlier_users) {
    set_up();
    cl_kernel slowly = new_kernel(ADDRESSES, "slowly");
    cl_command_queue other = new_queue(0);
    cl_mem old = clCreateBuffer(the.context, 0, BYTES, NULL, NULL), copy = new_words(0);
    CHECK_CL(clSetKernelArg(slowly, 0, sizeof old, (void *)&old));
    CHECK_CL(clSetKernelArg(slowly, 1, sizeof(cl_uint), &(cl_uint){20000000}));
    CHECK_CL(clEnqueueNDRangeKernel(the.queue, slowly, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    CHECK_CL(clReleaseMemObject(old));

    cl_mem reused = keep_memory(clCreateBuffer(the.context, 0, BYTES, NULL, NULL));
    CHECK_CL(clEnqueueMigrateMemObjects(the.queue, 1, &reused, 0, 0, NULL, NULL));
    CHECK_CL(clEnqueueCopyBuffer(the.queue, reused, copy, BYTES - 4, 0, 4, 0, NULL, NULL));
    cl_event *filled = new_user_event();
    CHECK_CL(clEnqueueCopyBuffer(the.queue, reused, copy, 0, 0, BYTES, 1, filled, NULL));
    CHECK_CL(clEnqueueWriteBuffer(other, reused, CL_TRUE, 0, BYTES / 2, test_memory(BYTES), 0, NULL, NULL));
    CHECK_CL(clSetUserEventStatus(*filled, CL_COMPLETE));
    CHECK_ARRAY(read_buffer(copy, BYTES), WORDS / 2, 0);
}

/* OpenCL 1.2 promises that. */
DEVICE_TEST(a_buffer_may_be_a_quarter_of_the_memory) {
    set_up();
    cl_ulong memory, largest;
    CHECK_CL(clGetDeviceInfo(the.device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL));
    CHECK_CL(clGetDeviceInfo(the.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    CHECK(largest >= memory / 4);
}
