/* What the OpenCL driver's tests share: a context on the device that SLUICE_TEST_DEVICE names, and objects that are
 * released when the case ends. Every function checks its own calls. */
#ifndef SLUICE_TESTS_FRONT_CLIENT_H
#define SLUICE_TESTS_FRONT_CLIENT_H

#define CL_TARGET_OPENCL_VERSION 300
#include "support/test.h"

#include <CL/cl_ext.h>
#include <stdatomic.h>

#define WORDS ((size_t)256)
#define BYTES (WORDS * 4)

typedef struct client {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* in order */
    cl_program program;     /* step(x, k): x[i] = stepped(x[i], k), and step_into(in, out, k) */
    cl_kernel step;
    char message[1024]; /* the latest that the context's callback got */
} client;

extern client the;

void set_up(void);
bool on_backend(const char *backend);

#define CHECK_CL(call) check_code(__FILE__, __LINE__, #call, call, CL_SUCCESS, "")
/* The call gives that code, and the context's callback a sentence with `words`. */
#define CHECK_CODE(call, code, words) check_code(__FILE__, __LINE__, #call, (*the.message = 0, call), code, words)
/* For a call that makes something, and has `&error` as its last argument. */
#define CHECK_NOT_MADE(call, code, words)                                                                              \
    do {                                                                                                               \
        cl_int error = 0;                                                                                              \
        CHECK_CODE((call) ? CL_SUCCESS : error, code, words);                                                          \
    } while (0)
void check_code(const char *file, int line, const char *call, cl_int found, cl_int expected, const char *words);

/* These refuse NULL. */
cl_mem keep_memory(cl_mem memory);
cl_program keep_program(cl_program program);
cl_kernel keep_kernel(cl_kernel kernel);
cl_command_queue new_queue(cl_command_queue_properties flags);
/* Word i holds first + i. */
uint32_t *host_words(size_t count, uint32_t first);
cl_mem new_words(uint32_t first);
cl_program new_source(const char *source);
cl_kernel new_kernel(const char *source, const char *name);
/* Somewhere to receive an event. */
cl_event *new_slot(void);
/* It is completed, if the case has not set it. */
cl_event *new_user_event(void);
void *extension(const char *name);

static inline uint32_t stepped(uint32_t x, uint32_t k) { return x * 31u + k; }
/* On WORDS words. `after` and `event` may be NULL. */
void step(cl_command_queue queue, cl_mem x, uint32_t k, const cl_event *after, cl_event *event);
cl_int status_of(cl_event event);
uint64_t counter(slc_counter which);
void *read_buffer(cl_mem buffer, size_t size);

/* `expected` is an expression in `i`, the word's index. */
#define CHECK_ARRAY(words, count, expected)                                                                            \
    do {                                                                                                               \
        const uint32_t *found_words = (words);                                                                         \
        for (uint32_t i = 0; i < (count); i++)                                                                         \
            if (found_words[i] != (uint32_t)(expected))                                                                \
                FAIL("word %u of %s is %u, not %u", i, #words, found_words[i], (uint32_t)(expected));                  \
    } while (0)
#define CHECK_WORDS(buffer, expected) CHECK_ARRAY(read_buffer(buffer, BYTES), WORDS, expected)

#define EVENTUALLY(condition)                                                                                          \
    for (uint64_t deadline = test_now() + 30000000000; !(condition); test_sleep_ms(1))                                 \
        if (test_now() > deadline) FAIL("%s never came true", #condition)

#endif
