/* Recording kernels into a command buffer, and changing them in its plan. */
#include "front/opencl/command_buffer.h"

enum {
    INFO_QUEUE = 0x12A0,
    INFO_BUFFER,
    INFO_PROPERTIES,
    INFO_KERNEL,
    INFO_DIMENSIONS,
    INFO_OFFSET,
    INFO_SIZE,
    INFO_GROUP
};
enum { INFO_TYPE = 0x12AD };

/* It belongs to its buffer, and is under that one's lock. */
struct mutable_launch {
    object object;
    command_buffer *buffer;
    mutable_launch *next;
    property_list properties;
    slc_event *node;
    cl_kernel kernel, arguments; /* as it was given, and a clone that has the launch's own */
    slc_range range;
};

static void destroy(void *self) {
    mutable_launch *launch = self;
    if (launch->arguments) clReleaseKernel(launch->arguments);
    object_free(launch);
}

void mutable_launches_free(mutable_launch *first) {
    for (mutable_launch *each = first, *next; each; each = next) {
        next = each->next;
        object_release(NULL, each, KIND_MUTABLE_COMMAND);
    }
}

/* ---- Recording ---- */

static cl_int take_properties(const command_buffer *buffer, const cl_properties *given, bool has_group,
                              property_list *list) {
    static const cl_properties known[] = {UPDATABLE_FIELDS, COMMAND_ASSERTS, 0};
    cl_int error = properties_take(list, given, known, CL_INVALID_VALUE);
    if (error) return error;
    cl_properties asserts =
        properties_find(list, COMMAND_ASSERTS, 0) | properties_find(&buffer->properties, BUFFER_ASSERTS, 0);
    if (properties_find(list, UPDATABLE_FIELDS, 0) > EVERY_FIELD || asserts > NO_MORE_GROUPS)
        return refuse(CL_INVALID_VALUE, "the updatable fields or the assertions have unknown bits");
    if (asserts && !has_group) return refuse(CL_INVALID_VALUE, "an assertion about groups needs local_work_size");
    return CL_SUCCESS;
}

static cl_int make_handle(command_buffer *buffer, cl_kernel kernel, mutable_launch **made) {
    mutable_launch *launch = object_create(KIND_MUTABLE_COMMAND, sizeof *launch, buffer->object.context, destroy);
    if (!launch) return refuse_no_memory();
    launch->buffer = buffer;
    launch->next = buffer->launches;
    launch->kernel = kernel;
    buffer->launches = *made = launch;
    return kernel_clone(kernel, &launch->arguments);
}

/* Arguments may be set after recording. Until then the plan has stand-ins of the same kinds, and is not replayed. */
static void fill_unset(cl_kernel kernel) {
    static const slc_image pixel = {SLC_ORDER_R, SLC_CHANNEL_UINT8, 1, 1, 1, .pixel_size = 1};
    for (cl_uint i = 0; i < kernel->entry->parameter_count; i++) {
        const parameter *of = &kernel->entry->parameters[i];
        slc_arg *arg = &kernel->args[of->slot];
        if (kernel->bindings[i].is_set) continue;
        switch (of->info.kind) {
        case SLC_PARAMETER_VALUE: *arg = kernel_value(kernel, of, kernel->values + of->value_offset); break;
        case SLC_PARAMETER_LOCAL: *arg = slc_local(1); break;
        case SLC_PARAMETER_SAMPLER: *arg = slc_sampler(SLC_FILTER_NEAREST); break;
        default: *arg = slc_pointer(NULL);
        }
        if (of->info.kind != SLC_PARAMETER_IMAGE) continue;
        arg[1] = slc_bytes(memcpy(kernel->values + of->value_offset, &pixel, sizeof pixel), sizeof pixel);
    }
}

static cl_int record_launch(command_buffer *buffer, cl_command_queue queue, const cl_properties *properties,
                            cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *size,
                            const size_t *group, SYNC_PARAMETERS) {
    command next;
    property_list list;
    slc_range range;
    mutable_launch *made = NULL;
    cl_int error = record_begin(&next, buffer, queue, CL_COMMAND_NDRANGE_KERNEL, sync_count, sync_list);
    if (!error) error = take_properties(buffer, properties, group, &list);
    if (!error) error = object_check_in(next.context, kernel, KIND_KERNEL, "kernel");
    if (!error) error = launch_take_range(dimensions, offset, size, group, &range);
    if (!error) error = holdings_add(&buffer->kernels, kernel);
    if (!error && handle) error = make_handle(buffer, kernel, &made);
    bool may_set_later = made && properties_find(&buffer->properties, BUFFER_FLAGS, 0) & MUTABLE &&
                         properties_find(&list, UPDATABLE_FIELDS, EVERY_FIELD) & FIELD_ARGUMENTS;
    if (!error && !may_set_later) error = launch_check_set(kernel);
    if (!error && made) fill_unset(made->arguments);
    if (!error) error = submit_launch(&next, made ? made->arguments : kernel, &range);
    if (!error && made) {
        made->properties = list;
        made->node = next.last;
        made->range = range;
        buffer->unset_count += made->arguments->unset_count;
        *handle = made;
    }
    return record_end("clCommandNDRangeKernelKHR", &next, buffer, sync_point, error);
}

/* ---- Updating ---- */

/* The extension's cl_mutable_dispatch_arg_khr and cl_mutable_dispatch_exec_info_khr. */
typedef struct setting {
    cl_uint which;
    size_t size;
    const void *value;
} setting;

/* Its cl_mutable_dispatch_config_khr. */
typedef struct change {
    mutable_launch *launch;
    cl_uint argument_count, pointer_count, exec_info_count, dimensions;
    const setting *arguments, *pointers, *exec_infos;
    const size_t *offset, *size, *group;
} change;

static cl_int check_change(const command_buffer *buffer, cl_uint type, const change *given) {
    if (type || !given) return refuse(CL_INVALID_VALUE, "a config is NULL, or its type is not known");
    const mutable_launch *launch = given->launch;
    if (!object_is(launch, KIND_MUTABLE_COMMAND) || launch->buffer != buffer || !launch->node)
        return refuse(INVALID_MUTABLE_COMMAND, "a config names no mutable command of this command buffer");
    if (!given->argument_count != !given->arguments || !given->pointer_count != !given->pointers ||
        !given->exec_info_count != !given->exec_infos)
        return refuse(CL_INVALID_VALUE, "each of a config's lists must be given if and only if its count is not 0");
    cl_properties fields = (given->offset ? FIELD_OFFSET : 0) | (given->size ? FIELD_SIZE : 0) |
                           (given->group ? FIELD_GROUP : 0) | (given->exec_infos ? FIELD_EXEC_INFO : 0) |
                           (given->arguments || given->pointers ? FIELD_ARGUMENTS : 0);
    if (fields & ~properties_find(&launch->properties, UPDATABLE_FIELDS, EVERY_FIELD))
        return refuse(CL_INVALID_OPERATION, "a config changes a field that was not recorded as updatable");
    if (given->dimensions && given->dimensions != launch->range.dimensions)
        return refuse(CL_INVALID_OPERATION, "work_dim is %u, but the launch has %zu", given->dimensions,
                      launch->range.dimensions);
    return CL_SUCCESS;
}

static cl_int set_arguments(cl_kernel kernel, const change *given) {
    cl_int error = CL_SUCCESS;
    for (const setting *each = given->arguments; !error && each && each < given->arguments + given->argument_count;
         each++)
        error = kernel_set_argument(kernel, each->which, each->size, each->value);
    for (const setting *each = given->pointers; !error && each && each < given->pointers + given->pointer_count; each++)
        error = kernel_set_pointer(kernel, each->which, each->value);
    for (const setting *each = given->exec_infos; !error && each && each < given->exec_infos + given->exec_info_count;
         each++)
        error = kernel_check_exec_info(kernel, each->which, each->size, each->value);
    return error;
}

/* A change of values is tried on a clone first, so that a bad one leaves every launch as it was. */
static cl_int try_change(const change *given) {
    cl_kernel trial;
    cl_int error = kernel_clone(given->launch->arguments, &trial);
    if (error) return error;
    error = set_arguments(trial, given);
    clReleaseKernel(trial);
    return error;
}

static cl_int update_arguments(command_buffer *buffer, const mutable_launch *launch, const setting *list,
                               cl_uint count) {
    command next = {.queue = buffer->queue, .memory = &buffer->memory};
    cl_kernel kernel = launch->arguments;
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; !error && i < count; i++) {
        const parameter *of = &kernel->entry->parameters[list[i].which];
        slc_arg first = kernel->args[of->slot];
        error = launch_bind(&next, kernel, list[i].which, &first);
        if (!error) error = translate(slc_plan_set_arg(buffer->plan, launch->node, of->slot, &first));
        if (!error && of->info.kind == SLC_PARAMETER_IMAGE)
            error = translate(slc_plan_set_arg(buffer->plan, launch->node, of->slot + 1, &kernel->args[of->slot + 1]));
    }
    return error;
}

static cl_int update_range(command_buffer *buffer, mutable_launch *launch, const change *given) {
    const slc_range *was = &launch->range;
    const size_t *group = given->group ? given->group : was->group[0] ? was->group : NULL;
    slc_range range;
    cl_int error = launch_take_range((cl_uint)was->dimensions, given->offset ? given->offset : was->offset,
                                     given->size ? given->size : was->size, group, &range);
    slc_status status = error ? SLC_OK : slc_plan_set_range(buffer->plan, launch->node, range);
    if (status) return launch_refuse(launch->kernel, &range, status);
    if (!error) launch->range = range;
    return error;
}

static cl_int apply_change(command_buffer *buffer, const change *given) {
    mutable_launch *launch = given->launch;
    cl_int error = given->offset || given->size || given->group ? update_range(buffer, launch, given) : CL_SUCCESS;
    buffer->unset_count -= launch->arguments->unset_count;
    if (!error) error = set_arguments(launch->arguments, given);
    buffer->unset_count += launch->arguments->unset_count;
    if (!error) error = update_arguments(buffer, launch, given->arguments, given->argument_count);
    return error ? error : update_arguments(buffer, launch, given->pointers, given->pointer_count);
}

static cl_int apply_all(command_buffer *buffer, cl_uint count, const cl_uint *types, const change *const *changes) {
    if (!buffer->plan || !(properties_find(&buffer->properties, BUFFER_FLAGS, 0) & MUTABLE))
        return refuse(CL_INVALID_OPERATION, "the command buffer must be mutable, and finalized");
    if (!count != !types || !count != !changes)
        return refuse(CL_INVALID_VALUE, "num_configs is %u, which does not suit the lists of configs", count);
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; !error && i < count; i++)
        if (!(error = check_change(buffer, types[i], changes[i]))) error = try_change(changes[i]);
    for (cl_uint i = 0; !error && i < count; i++) error = apply_change(buffer, changes[i]);
    return error;
}

static cl_int update(command_buffer *buffer, cl_uint count, const cl_uint *types, const change *const *changes) {
    cl_int error = object_check(buffer, KIND_COMMAND_BUFFER, "command_buffer");
    if (!error) {
        pthread_mutex_lock(&buffer->lock);
        error = apply_all(buffer, count, types, changes);
        pthread_mutex_unlock(&buffer->lock);
    }
    return answer("clUpdateMutableCommandsKHR", buffer, error);
}

/* ---- Queries ---- */

static cl_int describe(const mutable_launch *launch, cl_uint name, query to) {
    const slc_range *range = &launch->range;
    size_t size = range->dimensions * sizeof(size_t);
    switch (name) {
    case INFO_QUEUE: return GIVE(to, cl_command_queue, launch->buffer->queue);
    case INFO_BUFFER: return GIVE(to, command_buffer *, launch->buffer);
    case INFO_TYPE: return GIVE(to, cl_command_type, CL_COMMAND_NDRANGE_KERNEL);
    case INFO_PROPERTIES: return give(to, launch->properties.items, launch->properties.size);
    case INFO_KERNEL: return GIVE(to, cl_kernel, launch->kernel);
    case INFO_DIMENSIONS: return GIVE(to, cl_uint, range->dimensions);
    case INFO_OFFSET: return give(to, range->offset, size);
    case INFO_SIZE: return give(to, range->size, size);
    case INFO_GROUP: return give(to, range->group, size);
    default: return refuse_query(name);
    }
}

static cl_int get_info(mutable_launch *launch, cl_uint name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(launch, KIND_MUTABLE_COMMAND, "command");
    if (!error) {
        pthread_mutex_lock(&launch->buffer->lock);
        error = describe(launch, name, (query){size, value, size_out});
        pthread_mutex_unlock(&launch->buffer->lock);
    }
    return answer("clGetMutableCommandInfoKHR", launch, error);
}

const named_function mutable_functions[] = {{"clCommandNDRangeKernelKHR", record_launch},
                                            {"clUpdateMutableCommandsKHR", update},
                                            {"clGetMutableCommandInfoKHR", get_info},
                                            {0}};
