#include "plain_cuda.h"

#include <dlfcn.h>

plain_cuda cuda;

const char step_ptx[] = ".version 7.0\n"
                        ".target sm_75\n"
                        ".address_size 64\n"
                        ".visible .entry ptx_step(.param .u64 words, .param .u32 k) {\n"
                        "    .reg .b32 %r<7>;\n"
                        "    .reg .b64 %rd<4>;\n"
                        "    ld.param.u64 %rd0, [words];\n"
                        "    ld.param.u32 %r0, [k];\n"
                        "    mov.u32 %r1, %ctaid.x;\n"
                        "    mov.u32 %r2, %ntid.x;\n"
                        "    mov.u32 %r3, %tid.x;\n"
                        "    mad.lo.u32 %r4, %r1, %r2, %r3;\n"
                        "    cvta.to.global.u64 %rd1, %rd0;\n"
                        "    mul.wide.u32 %rd2, %r4, 4;\n"
                        "    add.u64 %rd3, %rd1, %rd2;\n"
                        "    ld.global.u32 %r5, [%rd3];\n"
                        "    mad.lo.u32 %r6, %r5, 31, %r0;\n"
                        "    st.global.u32 [%rd3], %r6;\n"
                        "    ret;\n"
                        "}\n";

void load_function(void *library, const char *name, void *slot) {
    void *function = dlsym(library, name);
    if (!function) FAIL("there is no %s", name);
    memcpy(slot, &function, sizeof function);
}

static void start_cuda(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *module = NULL;
    if (!library) SKIP("no GPU: there is no CUDA driver");
#define LOAD(name, parameters) load_function(library, #name, &cuda.name);
    PLAIN_CUDA_FUNCTIONS(LOAD)
#undef LOAD
    int device = 0;
    if (cuda.cuInit(0) != 0 || cuda.cuDeviceGet(&device, 0) != 0) SKIP("no GPU: CUDA finds no device");
    CHECK_CUDA(cuDevicePrimaryCtxRetain(&cuda.context, device));
    CHECK_CUDA(cuCtxSetCurrent(cuda.context));
    CHECK_CUDA(cuModuleLoadData(&module, step_ptx));
    CHECK_CUDA(cuModuleGetFunction(&cuda.step, module, "ptx_step"));
}

void set_up_cuda(void) {
    if (!cuda.step) start_cuda();
    CHECK_CUDA(cuCtxSetCurrent(cuda.context));
    test_setenv("SLUICE_TEST_DEVICE", "cuda:0");
    set_up_with((slc_context_options){0});
}

static void free_memory(void *memory) { CHECK_CUDA(cuMemFree_v2(memory)); }

void *new_cuda_memory(size_t size) {
    void *memory = NULL;
    CHECK_CUDA(cuMemAlloc_v2(&memory, size));
    test_defer(free_memory, memory);
    return memory;
}

static void destroy_stream(void *stream) { CHECK_CUDA(cuStreamDestroy_v2(stream)); }

void *new_cuda_stream(void) {
    void *stream = NULL;
    CHECK_CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    test_defer(destroy_stream, stream);
    return stream;
}

int plain_step(void *stream, void *words, uint32_t k) {
    void *args[] = {&words, &k};
    return cuda.cuLaunchKernel(cuda.step, WORDS / 128, 1, 1, 128, 1, 1, 0, stream, args, NULL);
}
