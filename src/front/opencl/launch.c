/* The commands that run kernels. The runtime checks a launch, and only one that it refuses is examined again here, to
 * find OpenCL's code for what is wrong. */
#include "front/opencl/kernel.h"
#include "front/opencl/storage.h"

enum { ARGS_ON_STACK = 32 };

cl_int launch_refuse(cl_kernel kernel, const slc_range *range, slc_status status) {
    cl_int error = translate(status);
    if (status != SLC_INVALID) return error;
    const size_t *required = kernel->entry->info.required_group, *group = range->group[0] ? range->group : required;
    size_t items = 1, group_items = 1, limit = 0;
    for (size_t d = 0; d < range->dimensions; d++) {
        if (range->offset[d] > SIZE_MAX - range->size[d]) return CL_INVALID_GLOBAL_OFFSET;
        if (__builtin_mul_overflow(items, range->size[d], &items)) return CL_INVALID_GLOBAL_WORK_SIZE;
        if (group[d] > kernel->object.context->device->info->max_group[d]) return CL_INVALID_WORK_ITEM_SIZE;
    }
    for (size_t d = 0; group[0] && d < 3; d++) {
        size_t side = d < range->dimensions ? group[d] : 1;
        if ((d < range->dimensions && range->size[d] % side) || (required[0] && side != required[d]))
            return CL_INVALID_WORK_GROUP_SIZE;
        group_items *= side;
    }
    return !kernel_group_limit(kernel, &limit) && group_items > limit ? CL_INVALID_WORK_GROUP_SIZE
                                                                      : CL_INVALID_KERNEL_ARGS;
}

cl_int launch_check_set(cl_kernel kernel) {
    if (!kernel->unset_count) return CL_SUCCESS;
    size_t index = 0;
    while (kernel->bindings[index].is_set) index++;
    return refuse(CL_INVALID_KERNEL_ARGS, "argument %zu of %s, \"%s\", has not been set", index,
                  kernel->entry->info.name, kernel->entry->parameters[index].info.name);
}

cl_int launch_bind(const command *next, cl_kernel kernel, size_t index, slc_arg *arg) {
    const binding *its = &kernel->bindings[index];
    if (!its->memory) return CL_SUCCESS;
    if (!atomic_load_explicit(&its->memory->object.counts, memory_order_relaxed) ||
        its->memory->object.generation != its->generation)
        return refuse(CL_INVALID_KERNEL_ARGS, "argument %zu of %s, \"%s\", has been released since it was set", index,
                      kernel->entry->info.name, kernel->entry->parameters[index].info.name);
    return storage_use_as_argument(its->memory, next, arg);
}

/* Several threads may enqueue one kernel, so each works on a copy of its arguments. */
cl_int submit_launch(command *next, cl_kernel kernel, const slc_range *range) {
    const entry *of = kernel->entry;
    size_t count = of->info.parameter_count;
    slc_arg room[ARGS_ON_STACK], *args = count <= ARGS_ON_STACK ? room : malloc(count * sizeof *args);
    if (!args) return refuse_no_memory();
    memcpy(args, kernel->args, count * sizeof *args);
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; !error && i < of->parameter_count; i++)
        if (kernel->bindings[i].memory) error = launch_bind(next, kernel, i, &args[of->parameters[i].slot]);
    slc_status status =
        error ? SLC_OK : slc_launch(next->target, of->native, *range, args, count, command_options(next));
    for (size_t i = 0; !error && !status && i < of->parameter_count; i++)
        if (args[of->parameters[i].slot].access) storage_end_first_launch(kernel->bindings[i].memory);
    if (args != room) free(args);
    return status ? launch_refuse(kernel, range, status) : error;
}

/* No sizes mean an empty range, which runs nothing. */
cl_int launch_take_range(cl_uint dimensions, const size_t *offset, const size_t *size, const size_t *group,
                         slc_range *range) {
    if (dimensions < 1 || dimensions > 3)
        return refuse(CL_INVALID_WORK_DIMENSION, "work_dim is %u, but must be 1, 2 or 3", dimensions);
    *range = (slc_range){.dimensions = dimensions};
    bool is_empty = false;
    for (cl_uint d = 0; d < dimensions; d++) {
        is_empty |= !size || !(range->size[d] = size[d]);
        if (offset) range->offset[d] = offset[d];
    }
    for (cl_uint d = 0; group && !is_empty && d < dimensions; d++)
        if (!(range->group[d] = group[d])) return refuse(CL_INVALID_WORK_GROUP_SIZE, "local_work_size[%u] is 0", d);
    return CL_SUCCESS;
}

static cl_int launch_kernel(command *next, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                            const size_t *size, const size_t *group) {
    slc_range range;
    cl_int error = object_check_in(next->context, kernel, KIND_KERNEL, "kernel");
    if (!error) error = launch_take_range(dimensions, offset, size, group, &range);
    if (!error) error = launch_check_set(kernel);
    return error ? error : submit_launch(next, kernel, &range);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *size, const size_t *group, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : launch_kernel(&next, kernel, dimensions, offset, size, group));
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_TASK, CL_FALSE, WAIT_ARGUMENTS);
    if (!error) error = launch_kernel(&next, kernel, 1, NULL, &(size_t){1}, &(size_t){1});
    return command_end(__func__, &next, error);
}

/* ---- Native kernels ---- */

typedef void(CL_CALLBACK *native_function)(void *);

static int call_native(const slc_call *call) {
    native_function function;
    memcpy((void *)&function, call->args[0], sizeof function);
    function(call->sizes[1] ? call->args[1] : NULL);
    return 0;
}

/* Puts each buffer's address in `copy`, where the program's own block has its handle. */
static cl_int place_buffers(command *next, char *copy, const void *block, size_t size, cl_uint count,
                            const cl_mem *buffers, const void **places) {
    for (cl_uint i = 0; i < count; i++) {
        size_t offset = (uintptr_t)places[i] - (uintptr_t)block;
        char *address = NULL;
        if (size < sizeof address || offset > size - sizeof address)
            return refuse(CL_INVALID_VALUE, "args_mem_loc[%u] is not inside args", i);
        cl_int error = buffers[i] ? buffer_check(next, buffers[i], "a memory object", HOST_NONE) : CL_SUCCESS;
        if (!error && buffers[i]) error = storage_use(buffers[i], next, &address);
        if (error) return error;
        memcpy(copy + offset, (void *)&address, sizeof address);
    }
    return CL_SUCCESS;
}

static cl_int submit_native(command *next, native_function function, const void *block, size_t size, cl_uint count,
                            const cl_mem *buffers, const void **places) {
    if (!next->context->device->is_host) return refuse(CL_INVALID_OPERATION, "the device runs no native kernels");
    if (!function || !block != !size || !count != !buffers || !count != !places)
        return refuse(CL_INVALID_VALUE, "it needs a function, and each list if and only if its size is not 0");
    char *copy = malloc(size + 1);
    if (!copy) return refuse_no_memory();
    if (block) memcpy(copy, block, size);
    cl_int error = place_buffers(next, copy, block, size, count, buffers, places);
    if (!error)
        error = translate(
            slc_host_task(next->target, call_native,
                          SLC_ARGS(slc_bytes((const void *)&function, sizeof function), slc_bytes(copy, size)),
                          command_options(next)));
    free(copy);
    return error;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, native_function function, void *block, size_t size, cl_uint count,
                             const cl_mem *buffers, const void **places, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_NATIVE_KERNEL, CL_FALSE, WAIT_ARGUMENTS);
    if (!error) error = submit_native(&next, function, block, size, count, buffers, places);
    return command_end(__func__, &next, error);
}
