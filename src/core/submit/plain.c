#include "core/submit/plain.h"

#include "core/api/launch.h"
#include "core/deps/order.h"
#include "core/memory/pool.h"
#include "core/sched/hold.h"
#include "core/sched/lane.h"
#include "core/submit/backlog.h"
#include "core/submit/refrain.h"
#include "core/submit/submit.h"

enum { SLOT = 8 }; /* of the argument block: every plain argument takes one */

typedef struct packing {
    ordering found;
    uint32_t memory;
    use *uses; /* where the next goes */
} packing;

/* Whether it is in one piece, and the memory has all of it that such a use needs. */
static inline __attribute__((always_inline)) bool is_in_place(const domain *held, const slc_buffer *buffer,
                                                              uint32_t memory, uint32_t flags) {
    /* A buffer of this domain is of this context, and of this process. */
    if (!buffer || buffer->handle.kind != HANDLE_BUFFER ||
        atomic_load_explicit(&buffer->domain, memory_order_acquire) != held)
        return false;
    const interval *state = buffer->intervals.whole;
    return state && buffer->replicas[memory].address && !buffer->is_abandoned &&
           (flags == USE_READ || !buffer->is_read_only) && (!(flags & USE_FETCHES) || state->valid >> memory & 1);
}

static inline __attribute__((always_inline)) void find_in_whole(ordering *found, slc_buffer *buffer, uint32_t memory,
                                                                uint32_t flags) {
    replica *place = &buffer->replicas[memory];
    place->last_use = found->domain->next_order;
    if (place->block && place->block->users.count) order_after_block(found, place);
    order_find_in(found, buffer->intervals.whole, flags);
}

/* Inlined for each access, which decides most of its branches. */
static inline __attribute__((always_inline)) bool take_buffer(packing *into, const slc_arg *arg, uint32_t flags,
                                                              uint32_t slot, uint64_t *value, size_t *size) {
    slc_buffer *buffer = arg->value.buffer;
    if (!is_in_place(into->found.domain, buffer, into->memory, flags) || arg->offset | arg->rows | arg->pitch ||
        (arg->size != SLC_TO_END && arg->size != buffer->size))
        return false;
    find_in_whole(&into->found, buffer, into->memory, flags);
    *into->uses++ = (use){buffer, region_of_bytes(0, buffer->size), slot, flags};
    *value = (uintptr_t)buffer->replicas[into->memory].address;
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

/* Gives false if it is not to be accepted as it is. */
static inline bool follow_queue(ordering *found, const slc_queue *queue) {
    order_after(found, ref_command(queue->gate), queue->flags & SLC_IN_ORDER ? EDGE_QUEUE : EDGE_ORDER);
    return !found->has_no_memory && !found->next->outcome.status;
}

static inline __attribute__((always_inline)) void enlist(const ordering *found, slc_queue *queue) {
    command *made = found->next;
    order_link(found);
    for (const use *each = command_uses(made), *end = each + made->use_count; each < end; each++) {
        each->buffer->users++;
        each->buffer->replicas[made->memory].is_used = true;
        if (each->flags == USE_READ)
            order_record_in(found, each->buffer->intervals.whole, USE_READ);
        else
            order_record_in(found, each->buffer->intervals.whole, USE_DISCARD); /* as a write is recorded */
    }
    queue_enlist(found->domain, queue, made);
    if (queue->flags & SLC_IN_ORDER) queue->gate = command_ref(made);
    made->is_counted = true;
}

static inline command *take_command(domain *held, slc_device *device, command_kind kind, size_t size, size_t uses) {
    command *made = command_take(held, size + uses * sizeof(use));
    if (!made) return NULL;
    made->kind = kind;
    made->device = device;
    made->memory = (uint8_t)device->memory;
    clear_fixed(&made->operation, sizeof made->operation);
    made->operation.size = (uint32_t)size;
    return made;
}

static inline command *accept(domain *held, slc_queue *queue, const built_kernel *built, const slc_range *range,
                              const slc_arg *args, size_t count) {
    slc_device *device = queue->device;
    size_t block_size = (SLOT * count + 15) & ~(size_t)15;
    command *made =
        take_command(held, device, COMMAND_LAUNCH, sizeof(operation) + block_size + count * sizeof(argument), count);
    if (!made) return NULL;
    operation *launch = &made->operation;
    if (count % 2) memset(launch->data + block_size - SLOT, 0, SLOT);
    launch->kind = OPERATION_LAUNCH;
    launch->argument_count = (uint16_t)count;
    launch->block_size = (uint32_t)block_size;
    launch->launch.kernel = built->native;

    packing into = {order_begin(held, made), device->memory, command_uses(made)};
    bool is_empty = false;
    if (launch_take_range(launch, device, built, range, &is_empty) || is_empty ||
        !take_arguments(&into, built->rules, args, count) || !follow_queue(&into.found, queue)) {
        order_abandon(&into.found);
        return NULL;
    }
    made->use_count = (uint32_t)(into.uses - command_uses(made));
    made->shape = launch_shape(launch);
    enlist(&into.found, queue);
    hold_or_place(held, made);
    return made;
}

/* ---- Refrains ---- */

/* As one command, each launch waits for what any of them follows, and is skipped if any would be. That goes unseen
 * only if all of those are ahead of it on its lane anyway, and will succeed. */
static bool only_follows_its_lane(const domain *held, const command *whole, const slc_queue *queue) {
    for (const edge *each = whole->in; each; each = each->next_in)
        if (held->fallible || !each->from->batch || each->from->batch->lane != queue->current) return false;
    return true;
}

bool plain_accept_refrain(domain *held, slc_queue *queue, refrain *known) {
    size_t count = known->footprint.count;
    command *made = take_command(held, queue->device, COMMAND_REFRAIN, sizeof(operation), count);
    if (!made) return false;
    made->operation.kind = OPERATION_WORK;
    made->operation.work.nodes = &known->whole.nodes;
    ordering found = order_begin(held, made);
    bool is_at_hand = true;
    for (size_t i = 0; is_at_hand && i < count; i++) {
        const use *each = &known->footprint.items[i];
        command_uses(made)[i] = *each;
        /* It was in place at its first cue, but a transfer may have failed since. */
        is_at_hand = !(each->flags & USE_FETCHES) || each->buffer->intervals.whole->valid >> made->memory & 1;
        if (each->flags == USE_READ)
            find_in_whole(&found, each->buffer, made->memory, USE_READ);
        else if (each->flags == USE_WRITE)
            find_in_whole(&found, each->buffer, made->memory, USE_WRITE);
        else
            find_in_whole(&found, each->buffer, made->memory, USE_DISCARD);
    }
    if (!is_at_hand || !follow_queue(&found, queue) || !only_follows_its_lane(held, made, queue)) {
        order_abandon(&found);
        return false;
    }
    made->use_count = (uint32_t)count;
    made->kept = kept_retain(&known->whole.kept);
    enlist(&found, queue);
    made->shape = known->shape;
    backend_count(queue->device->native, SLC_REPEATED_COMMANDS, command_length(made));
    hold_or_place(held, made);
    return true;
}

/* A launch that is to be skipped is never owed, since that stops an in-order queue there and then. */
static inline bool is_where_it_was(const domain *held, const refrain *known, size_t index) {
    const use *its = &known->footprint.items[index];
    uint32_t memory = known->device->memory;
    return is_in_place(held, its->buffer, memory, its->flags) && its->buffer->size == its->region.size &&
           its->buffer->replicas[memory].address == known->addresses.items[index] &&
           !(its->flags & USE_NEEDS && its->buffer->intervals.whole->failure);
}

static inline bool meets_cue(const domain *held, const built_kernel *built, const slc_range *range, const slc_arg *args,
                             size_t count) {
    const cue *expected = held->passage->expected;
    if (!cue_is_met(held->passage->followed, expected, built->native->id, range, args, count)) return false;
    for (size_t i = expected->first_new; i < expected->end_new; i++)
        if (!is_where_it_was(held, held->passage->followed, i)) return false;
    return true;
}

/* Gives false, having stopped following, unless the launch is the one that was expected. */
static inline __attribute__((always_inline)) bool follow(domain *held, const built_kernel *built,
                                                         const slc_range *range, const slc_arg *args, size_t count) {
    passage *current = held->passage;
    if (!meets_cue(held, built, range, args, count)) {
        passage_stop_following(held);
        return false;
    }
    current->expected++;
    if (++current->length == current->followed->whole.nodes.count) passage_complete(held);
    return true;
}

static inline uint64_t hash_launch(const built_kernel *built, const slc_range *range, const slc_arg *args,
                                   size_t count) {
    uint64_t sum = range->size[0] + (range->size[1] << 20) + (range->offset[0] << 40);
    for (size_t i = 0; i < count; i++) sum = (sum << 13 | sum >> 51) + (uint64_t)args[i].value.i64;
    return mix(mix(0, built->native->id), sum);
}

static __attribute__((noinline)) bool take_anew(domain *held, slc_queue *queue, const built_kernel *built,
                                                const slc_range *range, const slc_arg *args, size_t count) {
    passage *current = held->passage;
    uint64_t hash = hash_launch(built, range, args, count);
    if (current->queue != queue || passage_is_over(current, hash)) {
        passage_begin(flush_deferred(held), queue, hash);
        if (current->followed && follow(held, built, range, args, count)) return true;
    }
    command *made = accept(held, queue, built, range, args, count);
    if (!made) return false;
    current->length++;
    current->hash = mix(current->hash, hash);
    if (current->written && !refrain_add(current->written, made, range, args, current->hash)) {
        refrain_release(current->written);
        current->written = NULL;
    }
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
    domain *held = lock_domain_of(queue->handle.context, &queue->domain);
    if (!held->passage) held->passage = calloc(1, sizeof(passage));
    const passage *current = held->passage;
    bool is_taken = current && !queue->sink && !queue->obstacles[0].cause && !device->is_short;
    if (is_taken && current->followed && current->queue == queue) /* a launch that was owed may then fail */
        is_taken = follow(held, built, range, args, count) ||
                   (!queue->obstacles[0].cause && take_anew(held, queue, built, range, args, count));
    else if (is_taken)
        is_taken = take_anew(held, queue, built, range, args, count);
    if (is_taken) submit_count(held, device, 1);
    if (is_taken && !current->followed) submit_limit_backlog(&held, queue);
    dispatch_and_unlock(held);
    return is_taken;
}
