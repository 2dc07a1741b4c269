/* What a kernel says of itself and of its arguments. */
#include "front/opencl/kernel.h"

static cl_device_id device_of(cl_kernel kernel) { return kernel->object.context->device; }

static cl_int describe(cl_kernel kernel, cl_kernel_info name, query to) {
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return give_text(to, kernel->entry->info.name);
    case CL_KERNEL_NUM_ARGS: return GIVE(to, cl_uint, kernel->entry->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT: return GIVE(to, cl_uint, object_references(kernel));
    case CL_KERNEL_CONTEXT: return GIVE(to, cl_context, kernel->object.context);
    case CL_KERNEL_PROGRAM: return GIVE(to, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES: return give_text(to, kernel->entry->info.attributes);
    default: return refuse_query(name);
    }
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(kernel, KIND_KERNEL, "kernel");
    return answer(__func__, kernel, error ? error : describe(kernel, name, (query){size, value, size_out}));
}

/* ---- Arguments ---- */

static cl_kernel_arg_address_qualifier space_of(slc_parameter_kind kind) {
    switch (kind) {
    case SLC_PARAMETER_GLOBAL:
    case SLC_PARAMETER_IMAGE: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case SLC_PARAMETER_CONSTANT: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case SLC_PARAMETER_LOCAL: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
    }
}

static cl_kernel_arg_access_qualifier access_of(slc_access access) {
    switch (access) {
    case SLC_READ: return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    case SLC_WRITE: return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    case SLC_DISCARD: return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    default: return CL_KERNEL_ARG_ACCESS_NONE;
    }
}

static cl_int describe_argument(const slc_parameter_info *of, cl_kernel_arg_info name, query to) {
    switch (name) {
    case CL_KERNEL_ARG_NAME: return give_text(to, of->name);
    case CL_KERNEL_ARG_TYPE_NAME: return give_text(to, of->type);
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return GIVE(to, cl_uint, space_of(of->kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return GIVE(to, cl_uint, access_of(of->access));
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return GIVE(to, cl_bitfield,
                    (of->is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                        (of->is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                        (of->is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
    default: return refuse_query(name);
    }
}

/* OpenCL has a program ask for this. One that gives no options at all gets it too, as it does from other drivers. */
static cl_int check_asked_for(cl_program program) {
    if (!program->source || !program->options || strstr(program->options, "-cl-kernel-arg-info")) return CL_SUCCESS;
    return refuse(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program's options lack -cl-kernel-arg-info");
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size, void *value,
                          size_t *size_out) {
    cl_int error = kernel_check_index(kernel, index);
    if (!error) error = check_asked_for(kernel->program);
    if (!error) error = describe_argument(&kernel->entry->parameters[index].info, name, (query){size, value, size_out});
    return answer(__func__, kernel, error);
}

/* ---- Groups and sub-groups ---- */

static cl_int check_device(cl_kernel kernel, cl_device_id device) {
    cl_int error = object_check(kernel, KIND_KERNEL, "kernel");
    return error || !device ? error : context_check_devices(kernel->object.context, 1, &device);
}

cl_int kernel_group_limit(cl_kernel kernel, size_t *limit) {
    const size_t *required = kernel->entry->info.required_group;
    cl_int error = translate(slc_kernel_build(kernel->entry->native, device_of(kernel)->native, limit));
    if (!error && required[0] && required[0] * required[1] * required[2] < *limit)
        *limit = required[0] * required[1] * required[2];
    return error;
}

static size_t sub_group_size(cl_kernel kernel) {
    uint32_t required = kernel->entry->info.required_sub_group, usual = device_of(kernel)->info->sub_group_size;
    return required ? required : usual ? usual : 1;
}

static cl_ulong local_size(cl_kernel kernel) {
    cl_ulong size = kernel->entry->info.local_size;
    for (size_t i = 0; i < kernel->entry->info.parameter_count; i++)
        if (kernel->args[i].kind == SLC_ARG_LOCAL) size += kernel->args[i].size;
    return size;
}

static cl_int describe_group(cl_kernel kernel, cl_kernel_work_group_info name, query to) {
    size_t limit;
    cl_int error;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return (error = kernel_group_limit(kernel, &limit)) ? error : GIVE(to, size_t, limit);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return give(to, kernel->entry->info.required_group, 3 * sizeof(size_t));
    case CL_KERNEL_LOCAL_MEM_SIZE: return GIVE(to, cl_ulong, local_size(kernel));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return GIVE(to, size_t, sub_group_size(kernel));
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
    case CL_KERNEL_PRIVATE_MEM_SIZE: return GIVE(to, cl_ulong, 0); /* the least that it needs */
    default: return refuse_query(name);
    }
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void *value, size_t *size_out) {
    cl_int error = check_device(kernel, device);
    return answer(__func__, kernel, error ? error : describe_group(kernel, name, (query){size, value, size_out}));
}

static cl_int describe_for_group(cl_kernel kernel, cl_kernel_sub_group_info name, size_t input_size,
                                 const size_t *group, query to) {
    size_t dimensions = input_size / sizeof *group, items = 1, each = sub_group_size(kernel);
    if (!group || input_size % sizeof *group || dimensions < 1 || dimensions > 3)
        return refuse(CL_INVALID_VALUE, "input_value must be a group's 1 to 3 sizes");
    for (size_t d = 0; d < dimensions; d++) items *= group[d];
    return GIVE(to, size_t, name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE ? each : (items + each - 1) / each);
}

static cl_int describe_for_count(cl_kernel kernel, size_t limit, size_t input_size, const size_t *count, query to) {
    size_t size = to.value ? to.size : 3 * sizeof(size_t), each = sub_group_size(kernel), group[3] = {0};
    if (!count || input_size != sizeof *count || !size || size % sizeof *group || size > sizeof group)
        return refuse(CL_INVALID_VALUE, "it takes one size_t, and gives 1 to 3");
    if (*count && *count <= limit / each) group[0] = *count * each, group[1] = group[2] = 1;
    return give(to, group, size);
}

static cl_int describe_sub_groups(cl_kernel kernel, cl_kernel_sub_group_info name, size_t input_size, const void *input,
                                  query to) {
    if (!device_has(device_of(kernel), "__opencl_c_subgroups"))
        return refuse(CL_INVALID_OPERATION, "the device has no sub-groups");
    size_t limit, each = sub_group_size(kernel);
    cl_int error = kernel_group_limit(kernel, &limit);
    if (error) return error;
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: return describe_for_group(kernel, name, input_size, input, to);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: return describe_for_count(kernel, limit, input_size, input, to);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: return GIVE(to, size_t, (limit + each - 1) / each);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return GIVE(to, size_t, 0);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: return GIVE(to, size_t, kernel->entry->info.required_sub_group);
    default: return refuse_query(name);
    }
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void *input, size_t size, void *value, size_t *size_out) {
    cl_int error = check_device(kernel, device);
    if (!error) error = describe_sub_groups(kernel, name, input_size, input, (query){size, value, size_out});
    return answer(__func__, kernel, error);
}
