/* Sets a kernel's arguments, only those that have changed, and works out its grid. */
#include "backends/opencl/kernel.h"

#include <stdlib.h>
#include <string.h>

static slc_status set_value(opencl_kernel *kernel, cl_uint index, size_t size, const void *value) {
    return OPENCL_CALL(kernel->device, SetKernelArg, kernel->handle, index, size, value);
}

/* OpenCL refuses local memory of no size. */
static slc_status set_local(opencl_kernel *kernel, cl_uint index, size_t size) {
    return set_value(kernel, index, size ? size : 1, NULL);
}

/* `pointer` counts only if there is no object. */
static slc_status set_memory(opencl_kernel *kernel, cl_uint index, cl_mem object, const void *pointer) {
    opencl_device *device = kernel->device;
    if (object || !pointer) return set_value(kernel, index, sizeof object, &object);
    if (!device->svm) return fail(SLC_UNSUPPORTED, "it is a host pointer, and %s has no SVM", device->base.info.name);
    return OPENCL_CALL(device, SetKernelArgSVMPointer, kernel->handle, index, pointer);
}

static const void *address_in(const unsigned char *value) {
    const void *address;
    memcpy(&address, value, sizeof address);
    return address;
}

static slc_status argument_failure(const opencl_kernel *kernel, size_t index, slc_status status) {
    return fail(status, "argument %zu of %s: %s", index, kernel->base.name, error_message());
}

static opencl_grid grid_of(const operation *launch) {
    opencl_grid grid = {.dimensions = launch->launch.dimensions};
    for (size_t i = 0; i < 3; i++) {
        grid.group[i] = launch->launch.group[i];
        grid.size[i] = (launch->launch.size[i] + grid.group[i] - 1) / grid.group[i] * grid.group[i];
    }
    return grid;
}

/* ---- Emitted kernels: each pointer is followed by its offset, and the range comes last ---- */

/* A driver may refuse an object above its limit for constant memory, however little of it the kernel reads. So this
 * narrows the place to a sub-buffer around the range, if that is within the limit. A pointer has no `size`. */
static slc_status narrow_constant(opencl_device *device, opencl_place *place, size_t size) {
    size_t lead = place->offset % device->alignment, most = device->max_constant_size;
    cl_buffer_region part = {place->offset - lead, size ? lead + size : place->object_size - place->offset + lead};
    if (place->object_size <= most || part.size > most || !part.size) return SLC_OK;
    cl_int error;
    place->object = OPENCL_MAKE(device, CreateSubBuffer, &error, place->object, 0, CL_BUFFER_CREATE_TYPE_REGION, &part);
    place->offset = lead;
    return opencl_check("clCreateSubBuffer", error);
}

/* Gives true if there were any. */
static bool release_parts(opencl_kernel *kernel) {
    bool had_any = false;
    for (opencl_binding *each = kernel->bindings; each < kernel->bindings + kernel->checked->parameter_count; each++) {
        if (!each->is_part) continue;
        opencl_release_later(kernel->device, each->object);
        *each = (opencl_binding){0};
        had_any = true;
    }
    return had_any;
}

/* `constant` is the argument, if the parameter points to constant memory. */
static slc_status bind_pointer(opencl_kernel *kernel, cl_uint index, opencl_binding *held, unsigned char *held_address,
                               const unsigned char *value, const argument *constant) {
    /* A GPU gets shared virtual memory by its object. NVIDIA's driver remembers a pointer that a parameter
     * once had, and refuses the kernel after that is freed, whatever the parameter has been given since. */
    opencl_place place;
    slc_status status = kernel->device->is_cpu ? opencl_locate_argument(kernel->device, address_in(value), &place)
                                               : opencl_locate(kernel->device, address_in(value), &place);
    if (status) return status;
    cl_mem whole = place.object;
    status = constant && whole ? narrow_constant(kernel->device, &place, constant->size) : SLC_OK;
    if (status) return status;
    bool is_held = held->serial == place.serial && held->object == place.object &&
                   (place.object || address_in(held_address) == place.host);
    if (!is_held) status = set_memory(kernel, index, place.object, place.host);
    cl_ulong offset = place.offset;
    if (!status && (!held->serial || held->offset != offset))
        status = set_value(kernel, index + 1, sizeof offset, &offset);
    *held = (opencl_binding){place.object, place.object != whole, place.serial, offset};
    memcpy(held_address, value, sizeof(void *));
    return status;
}

static slc_status bind_range(opencl_kernel *kernel, cl_uint index, const operation *launch, const opencl_grid *grid) {
    lang_packed_range range = {.shape = (uint64_t)grid->dimensions << 3 * LANG_EXCESS_BITS};
    for (size_t i = 0; i < 3; i++) {
        range.shape |= (uint64_t)(grid->size[i] - launch->launch.size[i]) << i * LANG_EXCESS_BITS;
        range.offset[i] = launch->launch.offset[i];
    }
    slc_status status = SLC_OK;
    for (size_t at = 0; !status && at < sizeof range; at += sizeof(cl_ulong2), index++) {
        const char *half = (const char *)&range + at;
        if (!kernel->range.shape || memcmp(half, (const char *)&kernel->range + at, sizeof(cl_ulong2)) != 0)
            status = set_value(kernel, index, sizeof(cl_ulong2), half);
    }
    kernel->range = status ? (lang_packed_range){0} : range;
    return status;
}

static slc_status bind_emitted(opencl_kernel *kernel, const operation *launch, const opencl_grid *grid) {
    const argument *arguments = operation_arguments(launch);
    cl_uint index = 0;
    for (size_t i = 0; i < kernel->checked->parameter_count; i++, index++) {
        const lang_parameter *parameter = &kernel->checked->parameters[i];
        const unsigned char *value = launch->data + parameter->offset;
        unsigned char *held_value = kernel->block + parameter->offset;
        opencl_binding *held = &kernel->bindings[i];
        slc_status status = SLC_OK;
        if (parameter->kind == LANG_POINTER) {
            status =
                bind_pointer(kernel, index++, held, held_value, value, parameter->is_constant ? &arguments[i] : NULL);
        } else if (parameter->kind == LANG_LOCAL) {
            if (!held->serial || held->offset != arguments[i].size)
                status = set_local(kernel, index, arguments[i].size);
            *held = (opencl_binding){.serial = 1, .offset = arguments[i].size};
        } else if (!held->serial || memcmp(held_value, value, parameter->size) != 0) {
            status = set_value(kernel, index, parameter->size, value);
            memcpy(held_value, value, parameter->size);
            held->serial = 1;
        }
        if (status) {
            held->serial = 0;
            return argument_failure(kernel, i, status);
        }
    }
    return bind_range(kernel, index, launch, grid);
}

/* In a loop most launches repeat their kernel's last, and then nothing need be looked up. */
static slc_status launch_emitted(opencl_kernel *kernel, const operation *launch, opencl_sink *sink, void *data) {
    uint64_t frees = atomic_load_explicit(&kernel->device->memory.frees, memory_order_relaxed);
    bool has_room = kernel->latest && kernel->latest->size == launch->size;
    if (has_room && frees == kernel->frees && operation_equals(launch, kernel->latest))
        return sink(data, kernel->device, kernel->handle, &kernel->grid);

    kernel->grid = grid_of(launch);
    kernel->frees = frees;
    slc_status status = bind_emitted(kernel, launch, &kernel->grid);
    if (!status) status = sink(data, kernel->device, kernel->handle, &kernel->grid);
    bool stays_bound = !release_parts(kernel) && !status;
    if (!stays_bound || !has_room) {
        free(kernel->latest);
        kernel->latest = stays_bound ? malloc(launch->size) : NULL; /* with none, the next is only slower */
    }
    if (kernel->latest) operation_copy(kernel->latest, launch);
    return status;
}

/* ---- SPIR-V: kernels take no offsets, so a range inside a buffer needs a pointer or an object of its own ---- */

static slc_status bind_native_pointer(opencl_kernel *kernel, cl_uint index, const void *address, size_t size,
                                      cl_mem *part) {
    opencl_device *device = kernel->device;
    opencl_place place;
    slc_status status = opencl_locate_argument(device, address, &place);
    if (status) return status;
    if (place.offset && place.host && device->is_cpu && device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
        return set_memory(kernel, index, NULL, place.host);
    cl_mem object;
    status = opencl_object_at(device, &place, size, &object);
    if (status) return status;
    if (object != place.object) *part = object;
    return set_memory(kernel, index, object, place.host);
}

static slc_status launch_native(opencl_kernel *kernel, const operation *launch, opencl_sink *sink, void *data) {
    static const char *const kinds[] = {
        [SPIRV_POINTER] = "a pointer", [SPIRV_LOCAL] = "local memory", [SPIRV_VALUE] = "a value"};
    cl_mem *parts = calloc(launch->argument_count + 1, sizeof *parts);
    if (!parts) return fail_no_memory();
    slc_status status = SLC_OK;
    for (cl_uint i = 0; !status && i < launch->argument_count; i++) {
        const argument *given = &operation_arguments(launch)[i];
        const unsigned char *value = launch->data + given->offset;
        spirv_parameter_kind kind = given->kind == SLC_ARG_BUFFER || given->kind == SLC_ARG_POINTER ? SPIRV_POINTER
                                    : given->kind == SLC_ARG_LOCAL                                  ? SPIRV_LOCAL
                                                                                                    : SPIRV_VALUE;
        if (kind != kernel->signature->parameters[i].kind) /* the driver would take a number for an object */
            status = fail(SLC_INVALID, "it is %s, but is given %s", kinds[kernel->signature->parameters[i].kind],
                          kinds[kind]);
        else if (kind == SPIRV_POINTER)
            status = bind_native_pointer(kernel, i, address_in(value), given->kind == SLC_ARG_BUFFER ? given->size : 0,
                                         &parts[i]);
        else if (kind == SPIRV_LOCAL)
            status = set_local(kernel, i, given->size);
        else
            status = set_value(kernel, i, given->size, value);
        if (status) status = argument_failure(kernel, i, status);
    }
    opencl_grid grid = grid_of(launch);
    if (!status) status = sink(data, kernel->device, kernel->handle, &grid);
    for (cl_uint i = 0; i < launch->argument_count; i++)
        if (parts[i]) opencl_release_later(kernel->device, parts[i]);
    free(parts);
    return status;
}

slc_status opencl_launch(const operation *launch, opencl_sink *sink, void *data) {
    opencl_kernel *kernel = (opencl_kernel *)launch->launch.kernel;
    pthread_mutex_lock(&kernel->lock);
    slc_status status = opencl_may_follow_pointers(kernel)
                            ? opencl_declare_svm(kernel->device, kernel->handle, &kernel->declared_svm)
                            : SLC_OK;
    if (!status)
        status =
            kernel->checked ? launch_emitted(kernel, launch, sink, data) : launch_native(kernel, launch, sink, data);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}
