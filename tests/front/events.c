/* Order, user events and callbacks. */
#include "client.h"

#include <pthread.h>

DEVICE_TEST(an_out_of_order_queue_keeps_only_the_order_that_is_stated) {
    set_up();
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem x = new_words(0), y = new_words(0);
    cl_event *start = new_user_event(), *first = new_slot(), *marker = new_slot(), *passing = new_slot();
    cl_event *last = new_slot();
    step(queue, x, 2, start, first);
    CHECK_CL(clEnqueueMarkerWithWaitList(queue, 0, NULL, marker));
    step(queue, x, 1, NULL, passing); /* the same buffer, and yet it goes first */
    CHECK_CL(clEnqueueBarrierWithWaitList(queue, 1, first, NULL));
    step(queue, y, 3, NULL, last);
    CHECK_CL(clWaitForEvents(1, passing));
    test_sleep_ms(30);
    CHECK(status_of(*marker) == CL_SUBMITTED && status_of(*last) == CL_SUBMITTED);
    CHECK_CL(clSetUserEventStatus(*start, CL_COMPLETE));
    CHECK_CL(clFinish(queue));
    CHECK(status_of(*marker) == CL_COMPLETE && status_of(*last) == CL_COMPLETE);
    CHECK_WORDS(x, stepped(stepped(i, 1), 2));
}

DEVICE_TEST(a_failed_user_event_cancels_its_successors_and_leaves_the_queue_usable) {
    set_up();
    cl_mem x = new_words(0);
    cl_event *start = new_user_event(), *cancelled = new_slot(), *dependent = new_slot();
    step(the.queue, x, 1, start, cancelled);
    CHECK_CL(clSetUserEventStatus(*start, -99));
    CHECK_CODE(clSetUserEventStatus(*start, CL_COMPLETE), CL_INVALID_OPERATION, "already");
    CHECK_CL(clFinish(the.queue));
    step(the.queue, x, 2, cancelled, dependent);
    CHECK_CODE(clWaitForEvents(1, dependent), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "-99");
    CHECK(status_of(*start) == -99 && status_of(*cancelled) < 0);
    step(the.queue, x, 3, NULL, NULL);
    CHECK_WORDS(x, stepped(i, 3));
}

static void CL_CALLBACK note_status(cl_event event, cl_int status, void *to) {
    (void)event;
    *(atomic_int *)to = status;
}

DEVICE_TEST(callbacks_get_their_status_though_the_event_was_released) {
    set_up();
    atomic_int *seen = test_memory(4 * sizeof *seen);
    cl_event *start = new_user_event(), *failing = new_user_event(), event, cancelled;
    step(the.queue, new_words(0), 1, start, &event);
    step(new_queue(0), new_words(0), 1, failing, &cancelled);
    for (cl_int i = 0; i < 4; i++) {
        seen[i] = 99;
        CHECK_CL(clSetEventCallback(i < 3 ? event : cancelled, i % 3, note_status, &seen[i]));
    }
    CHECK_CL(clReleaseEvent(event));
    CHECK_CL(clReleaseEvent(cancelled));
    CHECK(seen[CL_SUBMITTED] == CL_SUBMITTED && seen[CL_RUNNING] == 99 && seen[CL_COMPLETE] == 99);
    CHECK_CL(clSetUserEventStatus(*start, CL_COMPLETE));
    CHECK_CL(clSetUserEventStatus(*failing, -1));
    EVENTUALLY(seen[CL_COMPLETE] == CL_COMPLETE && seen[CL_RUNNING] == CL_RUNNING && seen[3] < 0);
}

static void CL_CALLBACK note_end(cl_context context, void *ended) {
    (void)context;
    *(atomic_bool *)ended = true;
}

DEVICE_TEST(a_context_ends_with_its_last_object) {
    set_up();
    atomic_bool *ended = test_memory(sizeof *ended);
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    CHECK_CL(clSetContextDestructorCallback(context, note_end, ended));
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, the.device, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_event event;
    CHECK_CL(clEnqueueFillBuffer(queue, buffer, "abcd", 4, 0, BYTES, 0, NULL, &event));
    CHECK_CL(clReleaseContext(context) | clReleaseCommandQueue(queue) | clReleaseMemObject(buffer));
    CHECK_CL(clWaitForEvents(1, &event));
    CHECK(!*ended);
    CHECK_CL(clReleaseEvent(event));
    CHECK(*ended);
}

typedef struct worker {
    cl_kernel kernel;
    cl_command_queue queue;
    cl_mem x;
} worker;

enum { THREADS = 3, THREAD_STEPS = 400 };

static void *work(void *data) {
    worker *own = data;
    for (uint32_t k = 0; k < THREAD_STEPS; k++) {
        cl_mem temporary = clCreateBuffer(the.context, 0, BYTES, NULL, NULL);
        cl_event event;
        CHECK_CL(clSetKernelArg(own->kernel, 0, sizeof own->x, (void *)&own->x));
        CHECK_CL(clSetKernelArg(own->kernel, 1, sizeof temporary, (void *)&temporary));
        CHECK_CL(clSetKernelArg(own->kernel, 2, sizeof k, &(uint32_t){1}));
        CHECK_CL(clEnqueueNDRangeKernel(own->queue, own->kernel, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, &event));
        CHECK_CL(clEnqueueCopyBuffer(own->queue, temporary, own->x, 0, 0, BYTES, 1, &event, NULL));
        CHECK_CL(clReleaseEvent(event) | clReleaseMemObject(temporary));
    }
    CHECK_CL(clFinish(own->queue));
    return NULL;
}

DEVICE_TEST(threads_share_a_context_and_a_queue) {
    set_up();
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        workers[i] = (worker){keep_kernel(clCreateKernel(the.program, "step_into", NULL)), i ? the.queue : new_queue(0),
                              new_words(0)};
    for (size_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, work, &workers[i]));
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    uint32_t *expected = host_words(WORDS, 0);
    for (size_t i = 0; i < WORDS * THREAD_STEPS; i++) expected[i % WORDS] = stepped(expected[i % WORDS], 1);
    for (size_t k = 0; k < THREADS; k++) CHECK_WORDS(workers[k].x, expected[i]);
}
