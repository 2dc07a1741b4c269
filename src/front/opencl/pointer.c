/* Memory that programs hold by pointers: OpenCL's shared virtual memory, and cl_intel_unified_shared_memory. Both are
 * the runtime's own allocations. Every kernel can reach all of them, and the host can always reach shared ones. */
#include "front/opencl/kernel.h"
#include "front/opencl/memory.h"

enum { ALLOCATION_ALIGNMENT = 256 /* of every slc_alloc */ };

static cl_int allocate(cl_context context, slc_memory kind, size_t size, cl_uint alignment, void **made) {
    if (!size || size > device_largest_allocation(context->device))
        return refuse(CL_INVALID_BUFFER_SIZE, "size is %zu, but must be from 1 to %zu", size,
                      device_largest_allocation(context->device));
    if (alignment & (alignment - 1) || alignment > ALLOCATION_ALIGNMENT)
        return refuse(CL_INVALID_VALUE, "alignment is %u, but must be a power of 2 up to %d", alignment,
                      ALLOCATION_ALIGNMENT);
    cl_int error = translate(slc_alloc(context->device->native, kind, size, made));
    return error == CL_OUT_OF_HOST_MEMORY ? CL_OUT_OF_RESOURCES : error;
}

cl_int copy_pointers(command *next, void *to, const void *from, size_t size) {
    if (!to || !from) return refuse(CL_INVALID_VALUE, "%s is NULL", to ? "src_ptr" : "dst_ptr");
    if ((uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size)
        return refuse(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    return submit_copy(next, to, from, size);
}

cl_int fill_pointer(command *next, void *to, const void *pattern, size_t pattern_size, size_t size) {
    if (!to || (pattern_size && (uintptr_t)to % pattern_size))
        return refuse(CL_INVALID_VALUE, "the pointer is NULL, or is not aligned to pattern_size, %zu", pattern_size);
    return submit_fill(next, to, size, pattern, pattern_size);
}

static cl_int check_migration(const void *pointer, size_t size, cl_mem_migration_flags flags) {
    slc_allocation found;
    if (flags & ~(cl_bitfield)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return refuse(CL_INVALID_VALUE, "the flags, 0x%lX, have unknown bits", (unsigned long)flags);
    cl_int error = pointer ? translate(slc_pointer_describe(runtime, pointer, &found))
                           : refuse(CL_INVALID_VALUE, "the pointer is NULL");
    if (error || !found.start || size <= found.size - (size_t)((const char *)pointer - (char *)found.start))
        return error;
    return refuse(CL_INVALID_VALUE, "%zu bytes from %p reach past the end of its allocation", size, pointer);
}

/* ---- Shared virtual memory ---- */

static cl_int check_svm_flags(cl_device_id device, cl_svm_mem_flags flags) {
    cl_bitfield access = flags & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
    cl_bitfield allowed = access | CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER && device_svm(device) & CL_DEVICE_SVM_ATOMICS)
        allowed |= CL_MEM_SVM_ATOMICS;
    if (flags & ~allowed)
        return refuse(CL_INVALID_VALUE, "the flags, 0x%lX, ask for what the device lacks", (unsigned long)flags);
    return memory_check_flags(access);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    void *made = NULL;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = check_svm_flags(context->device, flags);
    if (!error) error = allocate(context, SLC_SHARED_MEMORY, size, alignment, &made);
    return answer_with(__func__, context, error, NULL, made);
}

static cl_int free_pointer(cl_context context, void *pointer) {
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    return error ? error : translate(slc_free(context->device->native, pointer));
}

void clSVMFree(cl_context context, void *pointer) { answer(__func__, context, free_pointer(context, pointer)); }

typedef void(CL_CALLBACK *free_callback)(cl_command_queue, cl_uint, void *[], void *);

typedef struct freeing {
    cl_command_queue queue; /* held */
    free_callback function;
    void *data;
    cl_uint count;
    void *pointers[];
} freeing;

static int free_pointers(const slc_call *call) {
    freeing *due = call->args[0];
    if (due->function) due->function(due->queue, due->count, due->pointers, due->data);
    for (cl_uint i = 0; !due->function && i < due->count; i++) clSVMFree(due->queue->object.context, due->pointers[i]);
    return 0;
}

static void forget_freeing(void *data) {
    object_drop(((freeing *)data)->queue);
    free(data);
}

static cl_int submit_free(command *next, cl_uint count, void *pointers[], free_callback function, void *data) {
    if (!count != !pointers)
        return refuse(CL_INVALID_VALUE, "num_svm_pointers is %u, but the list is %s", count,
                      pointers ? "given" : "NULL");
    if (!count) return CL_SUCCESS;
    freeing *made = malloc(sizeof *made + count * sizeof *pointers);
    if (!made) return refuse_no_memory();
    *made = (freeing){object_hold(next->queue), function, data, count};
    memcpy((void *)made->pointers, (void *)pointers, count * sizeof *pointers);
    command_options(next);
    next->options.cleanup = (slc_cleanup){forget_freeing, made};
    cl_int error = translate(slc_host_task(next->target, free_pointers, SLC_ARGS(slc_pointer(made)), &next->options));
    if (error) forget_freeing(made);
    return error;
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[], free_callback function, void *data,
                        WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_SVM_FREE, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : submit_free(&next, count, pointers, function, data));
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocks, void *to, const void *from, size_t size,
                          WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_SVM_MEMCPY, blocks, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : copy_pointers(&next, to, from, size));
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
                           WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_SVM_MEMFILL, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : fill_pointer(&next, to, pattern, pattern_size, size));
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void *pointer, size_t size,
                       WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_SVM_MAP, blocks, WAIT_ARGUMENTS);
    if (!error && (!pointer || !size)) error = refuse(CL_INVALID_VALUE, "svm_ptr is NULL, or size is 0");
    return command_end(__func__, &next, error ? error : mapping_check_flags(flags));
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_SVM_UNMAP, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error || pointer ? error : refuse(CL_INVALID_VALUE, "svm_ptr is NULL"));
}

/* Shared memory moves when it is touched, so a migration only keeps its place in the order. */
cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, WAIT_ARGUMENTS);
    if (!error && (!count || !pointers)) error = refuse(CL_INVALID_VALUE, "the list of pointers is empty");
    for (cl_uint i = 0; !error && i < count; i++) error = check_migration(pointers[i], sizes ? sizes[i] : 0, flags);
    return command_end(__func__, &next, error);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer) {
    return answer(__func__, kernel, kernel_set_pointer(kernel, index, pointer));
}

cl_int kernel_check_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) {
    bool is_list = name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
    bool is_system = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;
    if (!is_list && !is_system &&
        (name < CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
         name > CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL))
        return refuse(CL_INVALID_VALUE, "param_name is 0x%X, which is not known", name);
    if (is_list ? size % sizeof(void *) || (size && !value) : size != sizeof(cl_bool) || !value)
        return refuse(CL_INVALID_VALUE, "param_value must be %s", is_list ? "a list of pointers" : "a cl_bool");
    if (is_system && *(const cl_bool *)value && !kernel->object.context->device->is_host)
        return refuse(CL_INVALID_OPERATION, "the device cannot reach all of the host's memory");
    return CL_SUCCESS;
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) {
    cl_int error = object_check(kernel, KIND_KERNEL, "kernel");
    return answer(__func__, kernel, error ? error : kernel_check_exec_info(kernel, name, size, value));
}

/* ---- Unified shared memory ---- */

/* The one property holds hints. */
static void *allocate_unified(const char *call, cl_context context, cl_device_id device, slc_memory kind,
                              const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                              cl_int *error_out) {
    static const cl_properties known[] = {CL_MEM_ALLOC_FLAGS_INTEL, 0};
    void *made = NULL;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error && (device || kind == SLC_DEVICE_MEMORY)) error = context_check_devices(context, 1, &device);
    if (!error) error = properties_take(&(property_list){0}, properties, known, CL_INVALID_PROPERTY);
    if (!error) error = allocate(context, kind, size, alignment, &made);
    return answer_with(call, context, error, error_out, made);
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *error_out) {
    return allocate_unified(__func__, context, NULL, SLC_HOST_MEMORY, properties, size, alignment, error_out);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *error_out) {
    return allocate_unified(__func__, context, device, SLC_DEVICE_MEMORY, properties, size, alignment, error_out);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *error_out) {
    return allocate_unified(__func__, context, device, SLC_SHARED_MEMORY, properties, size, alignment, error_out);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer) {
    return answer(__func__, context, free_pointer(context, pointer));
}

/* The runtime's frees take effect after the commands so far, so there is nothing to block for. */
cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer) {
    return answer(__func__, context, free_pointer(context, pointer));
}

static cl_int describe(cl_device_id device, const void *pointer, cl_mem_info_intel name, query to) {
    static const cl_uint types[] = {[SLC_DEVICE_MEMORY] = CL_MEM_TYPE_DEVICE_INTEL,
                                    [SLC_HOST_MEMORY] = CL_MEM_TYPE_HOST_INTEL,
                                    [SLC_SHARED_MEMORY] = CL_MEM_TYPE_SHARED_INTEL};
    slc_allocation found;
    cl_int error = translate(slc_pointer_describe(runtime, pointer, &found));
    if (error) return error;
    if (found.device != device->native) found = (slc_allocation){0};
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL: return GIVE(to, cl_uint, found.start ? types[found.kind] : CL_MEM_TYPE_UNKNOWN_INTEL);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return GIVE(to, void *, found.start);
    case CL_MEM_ALLOC_SIZE_INTEL: return GIVE(to, size_t, found.size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return GIVE(to, cl_device_id, found.start && found.kind != SLC_HOST_MEMORY ? device : NULL);
    case CL_MEM_ALLOC_FLAGS_INTEL: return GIVE(to, cl_bitfield, 0);
    default: return refuse_query(name);
    }
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name, size_t size, void *value,
                              size_t *size_out) {
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = describe(context->device, pointer, name, (query){size, value, size_out});
    return answer(__func__, context, error);
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer) {
    return answer(__func__, kernel, kernel_set_pointer(kernel, index, pointer));
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
                             WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_MEMFILL_INTEL, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : fill_pointer(&next, to, pattern, pattern_size, size));
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *to, cl_int value, size_t size, WAIT_PARAMETERS) {
    return clEnqueueMemFillINTEL(queue, to, &(unsigned char){(unsigned char)value}, 1, size, WAIT_ARGUMENTS);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocks, void *to, const void *from, size_t size,
                            WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_MEMCPY_INTEL, blocks, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : copy_pointers(&next, to, from, size));
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size, cl_mem_migration_flags flags,
                                WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_MIGRATEMEM_INTEL, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : check_migration(pointer, size, flags));
}

/* The extension defines no advice but zero, which is the default. */
cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size, cl_mem_advice_intel advice,
                               WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_MEMADVISE_INTEL, CL_FALSE, WAIT_ARGUMENTS);
    if (!error && advice) error = refuse(CL_INVALID_VALUE, "the advice %u is not known", advice);
    return command_end(__func__, &next, error ? error : check_migration(pointer, size, 0));
}
