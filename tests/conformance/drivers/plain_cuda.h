/* CUDA as a caller's own code uses it, beside the library. The driver is loaded at run time, so that these
 * cases build anywhere. Every function gives 0 for success, and device addresses pass as pointers. */
#ifndef SLUICE_TESTS_PLAIN_CUDA_H
#define SLUICE_TESTS_PLAIN_CUDA_H

#include "support/fixture.h"

#define PLAIN_CUDA_FUNCTIONS(X)                                                                                        \
    X(cuInit, (unsigned flags))                                                                                        \
    X(cuDeviceGet, (int *device, int index))                                                                           \
    X(cuDevicePrimaryCtxRetain, (void **context, int device))                                                          \
    X(cuCtxGetCurrent, (void **context))                                                                               \
    X(cuCtxSetCurrent, (void *context))                                                                                \
    X(cuMemAlloc_v2, (void **memory, size_t size))                                                                     \
    X(cuMemFree_v2, (void *memory))                                                                                    \
    X(cuMemcpyDtoH_v2, (void *to, const void *from, size_t size))                                                      \
    X(cuMemsetD32Async, (void *memory, unsigned value, size_t count, void *stream))                                    \
    X(cuStreamCreate, (void **stream, unsigned flags))                                                                 \
    X(cuStreamDestroy_v2, (void *stream))                                                                              \
    X(cuStreamQuery, (void *stream))                                                                                   \
    X(cuStreamSynchronize, (void *stream))                                                                             \
    X(cuStreamBeginCapture_v2, (void *stream, int mode))                                                               \
    X(cuStreamEndCapture, (void *stream, void **graph))                                                                \
    X(cuGraphGetNodes, (void *graph, void **nodes, size_t *count))                                                     \
    X(cuGraphDestroy, (void *graph))                                                                                   \
    X(cuThreadExchangeStreamCaptureMode, (int *mode))                                                                  \
    X(cuModuleLoadData, (void **module, const void *image))                                                            \
    X(cuModuleGetFunction, (void **function, void *module, const char *name))                                          \
    X(cuLaunchKernel, (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,            \
                       unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **args, void **extra))  \
    X(cuLinkCreate_v2, (unsigned option_count, void *options, void **values, void **link))                             \
    X(cuLinkAddData_v2, (void *link, int kind, const void *data, size_t size, const char *name, unsigned option_count, \
                         void *options, void **values))                                                                \
    X(cuLinkComplete, (void *link, void **cubin, size_t *size))                                                        \
    X(cuLinkDestroy, (void *link))

enum {
    CU_STREAM_NON_BLOCKING = 1,
    CU_STREAM_CAPTURE_MODE_GLOBAL = 0,
    CU_JIT_INPUT_PTX = 1,
    CUDA_ERROR_NOT_READY = 600
};

typedef struct plain_cuda {
#define MEMBER(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses): a declarator
    PLAIN_CUDA_FUNCTIONS(MEMBER)
#undef MEMBER
    void *context, *step;
} plain_cuda;

extern plain_cuda cuda;
#define CHECK_CUDA(call) CHECK_EQ(cuda.call, 0)

/* The fixture's step kernel, named "ptx_step", for groups that divide the size. */
extern const char step_ptx[];

/* Sets the fixture up on cuda:0 and makes its primary context current, or skips the case. */
void set_up_cuda(void);
/* Stores a function's address in the function pointer at `slot`. */
void load_function(void *library, const char *name, void *slot);
void *new_cuda_memory(size_t size);
void *new_cuda_stream(void);
/* Any thread may. Puts a step over WORDS words on the stream. */
int plain_step(void *stream, void *words, uint32_t k);

#endif
