#include "core/api/draft.h"

#include "base/arguments.h"
#include "base/mix.h"
#include "core/objects/buffer.h"

#include <string.h>

slc_status draft_start(draft *made, command_kind kind, size_t block_size, size_t argument_count, size_t use_count) {
    block_size = round_up(block_size, 16);
    size_t size = sizeof(operation) + block_size + argument_count * sizeof(argument);
    unsigned char *room = made->room;
    if (size + use_count * sizeof(use) > sizeof made->room) {
        room = made->heap = malloc(size + use_count * sizeof(use));
        if (!room) return fail_no_memory();
    }
    operation *next = (operation *)(void *)room;
    memset(next, 0, sizeof *next + block_size);
    next->size = (uint32_t)size;
    next->block_size = (uint32_t)block_size;
    next->argument_count = (uint16_t)argument_count;
    made->request = (request){.kind = kind, .operation = next, .uses = (use *)(void *)(room + size), .shape = kind};
    return SLC_OK;
}

static slc_status check_tile(const slc_arg *tile, size_t buffer_size, region *found) {
    if (tile->size > tile->pitch && tile->rows > 1)
        return fail(SLC_INVALID, "the tile's rows of %zu bytes overlap, since its pitch is %zu", tile->size,
                    tile->pitch);
    size_t extent = 0;
    if (tile->rows && tile->size &&
        (__builtin_mul_overflow(tile->rows - 1, tile->pitch, &extent) ||
         __builtin_add_overflow(extent, tile->size, &extent) || extent > buffer_size - tile->offset))
        return fail(SLC_INVALID,
                    "the tile of %zu rows of %zu bytes, %zu apart from offset %zu, reaches past the end of the buffer "
                    "(%zu bytes)",
                    tile->rows, tile->size, tile->pitch, tile->offset, buffer_size);
    *found = region_of_rows(tile->offset, tile->size, tile->rows, tile->pitch);
    return SLC_OK;
}

static slc_status check_region(const slc_arg *range, size_t buffer_size, region *found) {
    if (range->offset > buffer_size)
        return fail(SLC_INVALID, "offset %zu is past the end of the buffer (%zu bytes)", range->offset, buffer_size);
    if (range->pitch) return check_tile(range, buffer_size, found);
    if (range->rows > 1) return fail(SLC_INVALID, "a tile of %zu rows needs a pitch", range->rows);
    size_t rest = buffer_size - range->offset, size = range->size == SLC_TO_END ? rest : range->size;
    if (size > rest)
        return fail(SLC_INVALID, "%zu bytes from offset %zu reach past the end of the buffer (%zu bytes)", size,
                    range->offset, buffer_size);
    *found = region_of_bytes(range->offset, size);
    return SLC_OK;
}

slc_status draft_use(draft *made, const slc_context *context, const slc_arg *range, size_t slot) {
    slc_buffer *buffer = range->value.buffer;
    slc_status status = made->has_kept_buffers ? SLC_OK : handle_check(buffer, HANDLE_BUFFER, "the buffer", context);
    if (status) return status;
    use *next = &made->request.uses[made->request.use_count];
    switch (range->access) {
    case SLC_READ: next->flags = USE_READ; break;
    case SLC_WRITE: next->flags = USE_WRITE; break;
    case SLC_DISCARD: next->flags = USE_DISCARD; break;
    default:
        return fail(SLC_INVALID, "the access is %d, but must be SLC_READ, SLC_WRITE or SLC_DISCARD",
                    (int)range->access);
    }
    if (buffer->is_read_only && range->access != SLC_READ)
        return buffer_blame(buffer, fail(SLC_INVALID, "the buffer was wrapped read_only, and cannot be written"));
    next->buffer = buffer;
    next->slot = (uint32_t)slot;
    status = check_region(range, buffer->size, &next->region);
    if (status) return buffer_blame(buffer, status);
    if (!next->region.size) atomic_store_explicit(&buffer->has_had_empty_range, true, memory_order_relaxed);
    made->request.use_count++;
    return SLC_OK;
}

void draft_empty(draft *made) {
    operation *next = made->request.operation;
    next->kind = OPERATION_NONE;
    memset(&next->launch, 0, offsetof(operation, data) - offsetof(operation, launch));
    for (size_t i = 0; i < made->request.use_count; i++) made->request.uses[i].flags &= USE_ORDER_ONLY;
    made->request.shape = OPERATION_NONE;
}

static size_t value_size(const slc_arg *arg) {
    return arg->kind == SLC_ARG_SCALAR || arg->kind == SLC_ARG_BYTES ? arg->size : sizeof(uint64_t);
}

static slc_status pack(draft *made, const slc_context *context, const slc_arg *arg, argument *packed,
                       size_t *local_size) {
    unsigned char *value = made->request.operation->data + packed->offset;
    packed->size = arg->size;
    if (arg->kind == SLC_ARG_BUFFER) {
        slc_status status = draft_use(made, context, arg, offsetof(operation, data) + packed->offset);
        if (!status) packed->size = region_extent(made->request.uses[made->request.use_count - 1].region);
        return status;
    }
    bool is_temporary = arg->kind == SLC_ARG_POINTER && arg->access == SLC_DISCARD;
    if (arg->access && !is_temporary)
        return fail(SLC_INVALID, "only a buffer has an access, but for the SLC_DISCARD of slc_temporary");
    switch (arg->kind) {
    case SLC_ARG_POINTER:
        if (!is_temporary) packed->size = 0;
        memcpy(value, &arg->value, sizeof(void *));
        return SLC_OK;
    case SLC_ARG_SCALAR:
        if (arg->size == 4)
            memcpy(value, &arg->value, 4);
        else if (arg->size == 8)
            memcpy(value, &arg->value, 8);
        else
            return fail(SLC_INVALID, "a scalar has 4 or 8 bytes, not %zu; slc_bytes takes any size", arg->size);
        return SLC_OK;
    case SLC_ARG_BYTES:
        if (!arg->value.pointer && arg->size)
            return fail(SLC_INVALID, "slc_bytes was given NULL for %zu bytes", arg->size);
        if (arg->size) memcpy(value, arg->value.pointer, arg->size);
        return SLC_OK;
    case SLC_ARG_LOCAL:
        if (made->request.kind != COMMAND_LAUNCH) return fail(SLC_INVALID, "only a kernel has local memory");
        if (arg->size > UINT32_MAX) return fail(SLC_LIMIT, "no device has %zu bytes of local memory", arg->size);
        *local_size = round_up(*local_size, LOCAL_ALIGNMENT);
        memcpy(value, &(uint64_t){*local_size}, sizeof(uint64_t));
        *local_size += arg->size;
        return SLC_OK;
    default: return fail(SLC_INVALID, "its kind is %d, which is no slc_arg_kind", (int)arg->kind);
    }
}

/* Into the room behind the arguments. */
static void declare_ranges(draft *made, const slc_arg *args, size_t count) {
    operation *next = made->request.operation;
    next->argument_count = (uint16_t)count;
    declared_range *ranges = (declared_range *)operation_ranges(next);
    const use *uses = made->request.uses;
    for (size_t i = 0; i < count; i++)
        ranges[i] = args[i].kind == SLC_ARG_BUFFER ? buffer_declare(uses++, args[i].access) : (declared_range){0};
}

slc_status draft_arguments(draft *made, command_kind kind, const slc_context *context, const slc_arg *args,
                           size_t count) {
    if (count && !args) return fail(SLC_INVALID, "args is NULL, but count is %zu", count);
    if (count > MAX_ARGUMENTS)
        return fail(SLC_LIMIT, "there are %zu arguments, but the limit is %d", count, MAX_ARGUMENTS);
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = value_size(&args[i]);
        end = argument_offset(end, size) + size;
        if (size > MAX_VALUE_BYTES || end > MAX_VALUE_BYTES)
            return fail(SLC_LIMIT, "argument %zu takes the values past their limit of %d bytes", i, MAX_VALUE_BYTES);
    }
    size_t range_room = context->checks ? count * (sizeof(declared_range) / sizeof(argument)) : 0;
    slc_status status = draft_start(made, kind, end, count + range_room, count);
    if (status) return status;

    operation *next = made->request.operation;
    argument *packed = (argument *)operation_arguments(next);
    size_t local_size = 0;
    end = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = value_size(&args[i]);
        packed[i].offset = (uint32_t)argument_offset(end, size);
        packed[i].kind = (uint16_t)args[i].kind;
        packed[i].span = 0;
        end = packed[i].offset + size;
        status = pack(made, context, &args[i], &packed[i], &local_size);
        if (status) return fail(status, "argument %zu: %s", i, error_message());
    }
    if (range_room) declare_ranges(made, args, count);
    if (local_size) next->launch.local_size = local_size;
    made->request.args = args;
    return SLC_OK;
}

slc_status draft_task(draft *made, slc_device *device, command_kind kind, slc_function *function, bool capturable,
                      const slc_arg *args, size_t count) {
    if (!function) return fail(SLC_INVALID, "function is NULL");
    slc_status status = draft_arguments(made, kind, device->handle.context, args, count);
    if (status) return status;
    operation *next = made->request.operation;
    next->kind = OPERATION_TASK;
    next->capturable = capturable;
    next->task.function = function;
    made->request.shape = mix(kind, (uintptr_t)function);
    return SLC_OK;
}
