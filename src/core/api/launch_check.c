#include "core/api/launch_check.h"

#include "base/mix.h"
#include "core/objects/buffer.h"
#include "lang/access.h"

#define SELDOM __attribute__((noinline, cold))

const char *argument_maker(const slc_arg *arg) {
    static const char *const scalars[][2] = {{"a scalar", "a scalar"}, {"slc_i32", "slc_i64"}, {"slc_f32", "slc_f64"}};
    switch (arg->kind) {
    case SLC_ARG_BUFFER: return "a buffer";
    case SLC_ARG_POINTER: return "slc_pointer";
    case SLC_ARG_SCALAR: return scalars[arg->offset <= SLC_FLOATING ? arg->offset : 0][arg->size == 8];
    case SLC_ARG_LOCAL: return "slc_local";
    default: return "slc_bytes";
    }
}

static bool is_value(const slc_arg *arg) { return arg->kind == SLC_ARG_SCALAR || arg->kind == SLC_ARG_BYTES; }

/* ---- The signature ---- */

static bool takes_value(const lang_parameter *parameter, const slc_arg *arg) {
    if (arg->size != parameter->size) return false;
    if (parameter->kind == LANG_INTEGER) return arg->offset != SLC_FLOATING;
    return parameter->kind == LANG_FLOATING ? arg->offset != SLC_INTEGER : parameter->kind == LANG_AGGREGATE;
}

static SELDOM slc_status refuse(const lang_kernel *kernel, const lang_parameter *parameter, const slc_arg *arg,
                                uintptr_t start) {
    bool is_address = arg->kind == SLC_ARG_BUFFER || arg->kind == SLC_ARG_POINTER;
    const char *maker = argument_maker(arg);
    if (parameter->kind == LANG_LOCAL)
        error_set(", which takes slc_local, but it is given %s", maker);
    else if (parameter->kind == LANG_POINTER && !is_address)
        error_set(", which takes a buffer or a pointer, but it is given %s", maker);
    else if (parameter->kind == LANG_POINTER)
        error_set(", which needs an alignment of %zu bytes, but its %s is %zu", parameter->alignment,
                  arg->kind == SLC_ARG_POINTER ? "address"
                  : start == arg->offset       ? "offset"
                                               : "wrapped address",
                  start);
    else if (!is_value(arg))
        error_set(", a value, but it is given %s", maker);
    else if (arg->size != parameter->size)
        error_set(" (%zu bytes), but %s gives %zu", parameter->size, maker, arg->size);
    else
        error_set(", %s, but it is given %s", parameter->is_floating ? "a floating-point number" : "an integer", maker);
    const char *name = arg->kind == SLC_ARG_BUFFER ? buffer_name(arg->value.buffer) : NULL;
    if (name) error_set("%s (buffer \"%s\")", error_message(), name);
    return fail(SLC_INVALID, "argument %td of %s is \"%s\"%s", parameter - kernel->parameters, kernel->name,
                parameter->declaration, error_message());
}

static SELDOM slc_status refuse_count(const backend_kernel *native, size_t expected, size_t count) {
    return fail(SLC_INVALID, "%s takes %zu argument%s, but is given %zu%s", native->name, expected,
                expected == 1 ? "" : "s", count,
                native->checked && native->checked->has_images ? "; each image is two, its pixels and then slc_layout"
                                                               : "");
}

static __attribute__((noinline)) slc_status check_native(const backend_kernel *native, const slc_arg *args,
                                                         size_t count) {
    /* A native kernel reaches trailing local memory as `extern __shared__`, with no parameter for it. */
    while (count > native->parameter_count && args[count - 1].kind == SLC_ARG_LOCAL) count--;
    if (count != native->parameter_count) return refuse_count(native, native->parameter_count, count);
    for (size_t i = 0; i < count; i++) {
        size_t size = is_value(&args[i]) ? args[i].size : sizeof(void *);
        if (size != native->parameters[i].size)
            return fail(SLC_INVALID, "argument %zu of %s has %zu bytes, but %s gives %zu", i, native->name,
                        native->parameters[i].size, argument_maker(&args[i]), size);
    }
    return SLC_OK;
}

/* ---- The access summary ---- */

/* The address that the kernel gets, as far as alignment goes. Memory of the runtime's own suits every type. */
static uintptr_t start_of(const slc_arg *range, const slc_device *device) {
    const slc_buffer *buffer = range->value.buffer;
    if (!buffer->wrapped_address) return range->offset;
    bool is_in_place =
        buffer->home == device->memory || (buffer->home == HOST_MEMORY && device->native->sharing == MEMORY_ALIAS_ANY);
    return range->offset + (is_in_place ? buffer->wrapped_address : 0);
}

static bool is_overlapped(const request *next, const use *range) {
    for (const use *other = next->uses; other < next->uses + next->use_count; other++)
        if (other != range && other->buffer == range->buffer && !regions_are_apart(other->region, range->region))
            return true;
    return false;
}

static SELDOM void name_culprits(const request *next, const lang_range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *name = buffer_name(next->uses[i].buffer);
        if (name && (ranges[i].verdict == LANG_MISUSES || ranges[i].verdict == LANG_MISMATCHES))
            error_set("%s (argument %zu is buffer \"%s\")", error_message(), ranges[i].parameter, name);
    }
}

static __attribute__((noinline)) slc_status judge(draft *made, const slc_device *device, const lang_kernel *kernel,
                                                  _Atomic uint64_t *passed, uint64_t key) {
    enum { RANGES_ON_STACK = 16 };
    const request *next = &made->request;
    const operation *launch = next->operation;
    if (device->handle.context->checks && !device_has_lanes(device)) return SLC_OK; /* every access will be checked */
    lang_range room[RANGES_ON_STACK];
    lang_range *ranges = next->use_count <= RANGES_ON_STACK ? room : malloc(next->use_count * sizeof *ranges);
    if (!ranges) return fail_no_memory();
    size_t count = 0;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const slc_arg *arg = &next->args[i];
        if (arg->kind != SLC_ARG_BUFFER) continue;
        const use *its = &next->uses[count];
        ranges[count++] = (lang_range){i,
                                       arg->access,
                                       arg->access == SLC_DISCARD && is_overlapped(next, its),
                                       start_of(arg, device),
                                       its->region.size,
                                       its->region.rows,
                                       .pitch = its->region.pitch};
    }
    slc_status status = lang_judge(&(lang_launch){kernel, launch->data, launch->launch.dimensions, launch->launch.size,
                                                  launch->launch.offset, launch->launch.group},
                                   ranges, count);
    bool is_plain = !status;
    for (size_t i = 0; i < count; i++) {
        is_plain &= ranges[i].verdict == LANG_FITS && !ranges[i].is_overlapped;
        if (ranges[i].verdict == LANG_MAY_USE_MORE && !next->uses[i].buffer->is_read_only)
            next->uses[i].flags = USE_WRITE;
        if (ranges[i].verdict == LANG_MISMATCHES && made->mismatches) *made->mismatches = true, status = SLC_OK;
    }
    if (status) name_culprits(next, ranges, count);
    if (is_plain) {
        atomic_store_explicit(&passed[1], atomic_load_explicit(&passed[0], memory_order_relaxed), memory_order_relaxed);
        atomic_store_explicit(&passed[0], key, memory_order_relaxed);
    }
    if (ranges != room) free(ranges);
    return status;
}

/* Cheaper than mix, and its top bits are as good. Should two launches share a key, a fault goes unrefused. */
static uint64_t stir(uint64_t key, uint64_t word) { return (key + word) * 0x9e3779b97f4a7c15U; }

slc_status launch_check(draft *made, const slc_device *device, const built_kernel *built, bool is_empty) {
    const operation *launch = made->request.operation;
    const slc_arg *arg = made->request.args;
    const lang_kernel *kernel = built->checked;
    size_t count = launch->argument_count;
    if (!kernel) return built->native->has_signature ? check_native(built->native, arg, count) : SLC_OK;
    if (count != kernel->parameter_count) return refuse_count(built->native, kernel->parameter_count, count);

    uint64_t key = 0;
    for (const lang_parameter *parameter = kernel->parameters; count--; parameter++, arg++) {
        if (arg->kind == SLC_ARG_BUFFER) {
            const slc_buffer *buffer = arg->value.buffer;
            if (parameter->kind != LANG_POINTER) return refuse(kernel, parameter, arg, 0);
            if ((arg->offset | buffer->wrapped_address) & (parameter->access_alignment - 1)) {
                uintptr_t start = start_of(arg, device);
                if (arg->offset & (parameter->alignment - 1))
                    start = arg->offset; /* as it would be on another device */
                if (start & (parameter->alignment - 1)) return refuse(kernel, parameter, arg, start);
                key = mix(key, start & (parameter->access_alignment - 1));
            }
            if (arg->pitch) key = mix(mix(key, arg->rows), arg->pitch);
            key = stir(key, (arg->size == SLC_TO_END ? buffer->size - arg->offset : arg->size) * 8 + arg->access);
        } else if (arg->kind == SLC_ARG_POINTER) {
            uintptr_t start = (uintptr_t)arg->value.pointer;
            if (parameter->kind != LANG_POINTER || start & (parameter->alignment - 1))
                return refuse(kernel, parameter, arg, start);
            key = stir(key, 0);
        } else if (arg->kind == SLC_ARG_LOCAL ? parameter->kind != LANG_LOCAL : !takes_value(parameter, arg)) {
            return refuse(kernel, parameter, arg, 0);
        }
    }
    slc_status status = kernel->has_images ? launch_check_images(kernel, made->request.args) : SLC_OK;
    if (status) return status;
    if (!key || is_empty) return SLC_OK; /* it has no buffer, or makes no access */
    for (size_t d = 0; d < launch->launch.dimensions; d++)
        key = stir(stir(stir(key, launch->launch.offset[d]), launch->launch.group[d]), launch->launch.size[d]);
    for (size_t i = 0; i < kernel->summary->input_count; i++) {
        uint64_t word;
        memcpy(&word, launch->data + kernel->summary->inputs[i].offset, sizeof word);
        key = mix(key, word & kernel->summary->inputs[i].mask);
    }
    _Atomic uint64_t *passed = ((built_kernel *)built)->passed[key >> (64 - PASSED_LAUNCH_BITS)];
    if (atomic_load_explicit(&passed[0], memory_order_relaxed) == key ||
        atomic_load_explicit(&passed[1], memory_order_relaxed) == key)
        return SLC_OK;
    return judge(made, device, kernel, passed, key);
}
