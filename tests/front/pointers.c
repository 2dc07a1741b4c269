/* Shared virtual memory, and unified shared memory. */
#include "client.h"

static void step_pointer(cl_int (*set)(cl_kernel, cl_uint, const void *), uint32_t *x, uint32_t k) {
    CHECK_CL(set(the.step, 0, x));
    CHECK_CL(clSetKernelArg(the.step, 1, sizeof k, &k));
    CHECK_CL(clEnqueueNDRangeKernel(the.queue, the.step, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL));
}

static void CL_CALLBACK free_and_count(cl_command_queue queue, cl_uint count, void *pointers[], void *freed) {
    (void)queue;
    clSVMFree(the.context, *pointers);
    *(cl_uint *)freed = count;
}

DEVICE_TEST(shared_virtual_memory_serves_kernels_buffers_and_the_host) {
    set_up();
    uint32_t *shared = clSVMAlloc(the.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * BYTES, 0);
    CHECK(shared);
    CHECK_CL(clEnqueueSVMMemFill(the.queue, shared, &(uint32_t){9}, 4, BYTES, 0, NULL, NULL));
    CHECK_CL(clEnqueueSVMMemcpy(the.queue, CL_FALSE, shared + WORDS, host_words(WORDS, 0), BYTES, 0, NULL, NULL));
    step_pointer(clSetKernelArgSVMPointer, shared + WORDS, 1);
    cl_mem over = clCreateBuffer(the.context, CL_MEM_USE_HOST_PTR, BYTES, shared, NULL);
    step(the.queue, over, 2, NULL, NULL);
    CHECK_CL(clReleaseMemObject(over) | clFinish(the.queue));
    CHECK_ARRAY(shared, 2 * WORDS, i < WORDS ? stepped(9, 2) : stepped(i - WORDS, 1));
    CHECK_CODE(clEnqueueSVMMemcpy(the.queue, CL_TRUE, shared + 1, shared, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP, "");
    cl_uint *freed = test_memory(sizeof *freed);
    CHECK_CL(clEnqueueSVMFree(the.queue, 1, (void *[]){shared}, free_and_count, freed, 0, NULL, NULL));
    CHECK_CL(clFinish(the.queue));
    CHECK_EQ(*freed, 1);
}

DEVICE_TEST(unified_memory_is_described_copied_and_freed) {
    set_up();
    clDeviceMemAllocINTEL_fn allocate = extension("clDeviceMemAllocINTEL");
    clEnqueueMemcpyINTEL_fn copy = extension("clEnqueueMemcpyINTEL");
    clGetMemAllocInfoINTEL_fn describe = extension("clGetMemAllocInfoINTEL");
    clMemFreeINTEL_fn release = extension("clMemBlockingFreeINTEL");
    uint32_t *x = allocate(the.context, the.device, NULL, BYTES, 0, NULL), *host = host_words(WORDS, 0), *start;
    cl_uint type;
    CHECK_CL(describe(the.context, x + 5, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof start, (void *)&start, NULL));
    CHECK_CL(describe(the.context, x + 5, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, NULL));
    CHECK(start == x && type == CL_MEM_TYPE_DEVICE_INTEL);
    CHECK_CL(copy(the.queue, CL_FALSE, x, host, BYTES, 0, NULL, NULL));
    step_pointer(extension("clSetKernelArgMemPointerINTEL"), x, 4);
    CHECK_CODE(copy(the.queue, CL_TRUE, host, x + 1, BYTES, 0, NULL, NULL), CL_INVALID_VALUE, "past the end");
    CHECK_CL(copy(the.queue, CL_TRUE, host, x, BYTES, 0, NULL, NULL));
    CHECK_ARRAY(host, WORDS, stepped(i, 4));
    CHECK_CL(release(the.context, x));
    CHECK_CODE(release(the.context, x), CL_INVALID_VALUE, "has been freed");
    CHECK_CL(describe(the.context, x, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, NULL));
    CHECK_EQ(type, CL_MEM_TYPE_UNKNOWN_INTEL);
}
