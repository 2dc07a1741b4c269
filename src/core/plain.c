#include "core/plain.h"

#include "core/hold.h"
#include "core/launch.h"
#include "core/order.h"
#include "core/pool.h"
#include "core/submit.h"

enum { SLOT = 8 }; /* of the argument block: every plain argument takes one */

typedef struct packing {
    ordering found;
    uint32_t memory;
    uint64_t memory_bit;
    use *uses; /* where the next goes */
} packing;

/* Inlined for each access, which decides most of its branches. */
static inline __attribute__((always_inline)) bool take_buffer(packing *into, const slc_arg *arg, uint32_t flags,
                                                              uint32_t slot, uint64_t *value, size_t *size) {
    slc_buffer *buffer = arg->value.buffer;
    domain *held = into->found.domain;
    /* A buffer of this domain is of this context, and of this process. */
    if (!buffer || buffer->handle.kind != HANDLE_BUFFER ||
        atomic_load_explicit(&buffer->domain, memory_order_acquire) != held)
        return false;
    if (arg->offset | arg->rows | arg->pitch || (arg->size != SLC_TO_END && arg->size != buffer->size)) return false;
    interval *state = buffer->intervals.whole;
    replica *place = &buffer->replicas[into->memory];
    if (!state || !place->address || buffer->is_abandoned || (flags != USE_READ && buffer->is_read_only) ||
        (flags & USE_FETCHES && !(state->valid & into->memory_bit)))
        return false;

    place->last_use = held->next_order;
    if (place->block && place->block->users.count) order_after_block(&into->found, place);
    order_find_in(&into->found, state, flags);
    *into->uses++ = (use){buffer, region_of_bytes(0, buffer->size), slot, flags};
    *value = (uintptr_t)place->address;
    *size = buffer->size;
    return true;
}

static inline bool take_arguments(packing *into, const uint8_t *rules, const slc_arg *args, size_t count) {
    operation *launch = &into->found.next->operation;
    argument *packed = (argument *)operation_arguments(launch);
    for (uint32_t i = 0; i < count; i++) {
        const slc_arg *arg = &args[i];
        size_t size = 0;
        uint64_t value = 0;
        uint32_t slot = offsetof(operation, data) + SLOT * i;
        if (arg->kind == SLC_ARG_BUFFER && arg->access == SLC_READ) {
            if (!(rules[i] & TAKES_READ_BUFFER) || !take_buffer(into, arg, USE_READ, slot, &value, &size)) return false;
        } else if (arg->kind == SLC_ARG_BUFFER) {
            if (!(rules[i] & TAKES_ADDRESS) || (arg->access != SLC_WRITE && arg->access != SLC_DISCARD) ||
                !take_buffer(into, arg, arg->access == SLC_WRITE ? USE_WRITE : USE_DISCARD, slot, &value, &size))
                return false;
        } else {
            if (arg->access) return false;
            if (arg->kind == SLC_ARG_SCALAR && arg->size == 4 && rules[i] & TAKES_4_BYTES)
                memcpy(&value, &arg->value, size = 4);
            else if (arg->kind == SLC_ARG_SCALAR && arg->size == 8 && rules[i] & TAKES_8_BYTES)
                memcpy(&value, &arg->value, size = 8);
            else if (arg->kind == SLC_ARG_POINTER && rule_takes_pointer(rules[i], arg->value.pointer))
                memcpy(&value, &arg->value, sizeof(void *));
            else
                return false;
        }
        memcpy(launch->data + SLOT * i, &value, SLOT);
        packed[i] = (argument){size, SLOT * i, arg->kind};
    }
    return true;
}

static inline bool accept(domain *held, slc_queue *queue, const built_kernel *built, const slc_range *range,
                          const slc_arg *args, size_t count) {
    slc_device *device = queue->device;
    size_t block_size = (SLOT * count + 15) & ~(size_t)15;
    size_t size = sizeof(operation) + block_size + count * sizeof(argument);
    command *made = command_take(held, size + count * sizeof(use));
    if (!made) return false;
    made->kind = COMMAND_LAUNCH;
    made->device = device;
    made->memory = (uint8_t)device->memory;
    operation *launch = &made->operation;
    clear_fixed(launch, sizeof *launch);
    if (count % 2) memset(launch->data + block_size - SLOT, 0, SLOT);
    launch->kind = OPERATION_LAUNCH;
    launch->argument_count = (uint16_t)count;
    launch->size = (uint32_t)size;
    launch->block_size = (uint32_t)block_size;
    launch->launch.kernel = built->native;

    packing into = {order_begin(held, made), device->memory, UINT64_C(1) << device->memory, command_uses(made)};
    bool is_empty = false;
    if (launch_take_range(launch, device, built, range, &is_empty) || is_empty ||
        !take_arguments(&into, built->rules, args, count)) {
        order_abandon(&into.found);
        return false;
    }
    made->use_count = (uint32_t)(into.uses - command_uses(made));
    made->shape = launch_shape(launch);
    bool is_in_order = queue->flags & SLC_IN_ORDER;
    order_after(&into.found, ref_command(queue->gate), is_in_order ? EDGE_QUEUE : EDGE_ORDER);
    if (into.found.has_no_memory || made->outcome.status) {
        order_abandon(&into.found);
        return false;
    }

    order_link(&into.found);
    for (const use *each = command_uses(made); each < into.uses; each++) {
        each->buffer->users++;
        each->buffer->replicas[into.memory].is_used = true;
        if (each->flags == USE_READ)
            order_record_in(&into.found, each->buffer->intervals.whole, USE_READ);
        else
            order_record_in(&into.found, each->buffer->intervals.whole, USE_DISCARD); /* as a write is recorded */
    }
    submit_enlist(held, queue, made);
    if (is_in_order) queue->gate = command_ref(made);
    made->is_counted = true;
    submit_count(held, device, 1);
    hold_or_place(held, made);
    return true;
}

__attribute__((hot)) bool plain_launch(slc_queue *queue, slc_kernel *kernel, const slc_range *range,
                                       const slc_arg *args, size_t count) {
    if (!handle_is(queue, HANDLE_QUEUE, NULL) || !handle_is(kernel, HANDLE_KERNEL, queue->handle.context)) return false;
    if (queue->handle.context->checks) return false; /* which needs the ranges as they were declared */
    const slc_device *device = queue->device;
    const built_kernel *built = &kernel->named->built[device->index];
    if (!atomic_load_explicit(&built->is_ready, memory_order_acquire) || count < built->fewest_plain ||
        count > built->most_plain || (count && !args))
        return false;
    domain *held = domain_enter(queue->handle.context, &queue->domain);
    bool is_taken = !queue->sink && !queue->obstacles[0].cause && !device->is_short &&
                    accept(held, queue, built, range, args, count);
    if (is_taken) submit_limit_backlog(&held, queue);
    domain_leave(held);
    return is_taken;
}
