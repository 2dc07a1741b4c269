#include "core/memory/pool.h"

#include "base/arguments.h"
#include "core/deps/order.h"
#include "core/objects/batch.h"
#include "core/objects/queue.h"

enum { ALIGNMENT = 256 };

size_t pool_block_size(const slc_buffer *buffer) { return round_up(buffer->size ? buffer->size : 1, ALIGNMENT); }

static void give(slc_context *context, replica *place, block *given) {
    place->block = given;
    place->address = given->address;
    place->is_used = false;
    if (given->memory == HOST_MEMORY) return;
    slc_device *device = context->owners[given->memory];
    lock_take(&device->residents_lock);
    list_append(&device->residents, &place->link);
    lock_give(&device->residents_lock);
}

static slc_status allocate_on(slc_device *device, size_t size, size_t limit, void **address) {
    size_t before = atomic_fetch_add_explicit(&device->held, size, memory_order_relaxed);
    slc_status status = before + size > limit
                            ? fail(SLC_NO_MEMORY, "%zu more bytes would pass the memory_limit of %zu", size, limit)
                            : device->table->buffer_allocate(device->native, size, address);
    if (status) atomic_fetch_sub_explicit(&device->held, size, memory_order_relaxed);
    return status;
}

slc_status pool_allocate(slc_context *context, replica *place, uint32_t memory, bool may_exceed) {
    block *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->size = pool_block_size(place->buffer);
    made->memory = memory;
    slc_device *owner = context->owners[memory];
    void *address = NULL;
    slc_status status;
    if (memory != HOST_MEMORY) {
        /* The limit counts buffers' own bytes, so rounding must not tip one over it. */
        size_t limit = may_exceed ? SIZE_MAX : context->memory_limit;
        status =
            allocate_on(owner, made->size, limit > SIZE_MAX - ALIGNMENT ? limit : round_up(limit, ALIGNMENT), &address);
    } else if (owner) {
        status = owner->table->buffer_allocate(owner->native, made->size, &address);
    } else {
        address = aligned_alloc(ALIGNMENT, made->size);
        status = address ? SLC_OK : fail(SLC_NO_MEMORY, "the host has no room for a buffer of %zu bytes", made->size);
    }
    if (status) {
        free(made);
        return status;
    }
    made->address = address;
    account_allocate(&context->accounts[memory], made->size);
    give(context, place, made);
    return SLC_OK;
}

static void unlist(domain *held, block *spare) {
    list_remove(&spare->link);
    held->spare_bytes -= spare->size;
    held->spare_count--;
}

static void block_free(domain *held, block *spare) {
    unlist(held, spare);
    ASSERT(!spare->users.count);
    slc_device *owner = held->context->owners[spare->memory];
    if (owner)
        owner->table->buffer_free(owner->native, spare->address, spare->size);
    else
        free(spare->address);
    if (spare->memory != HOST_MEMORY) atomic_fetch_sub_explicit(&owner->held, spare->size, memory_order_relaxed);
    account_free(&held->context->accounts[spare->memory], spare->size);
    vector_free(&spare->users);
    free(spare);
}

static bool free_if_idle(domain *held, block *spare) {
    refs_drop_ended(&spare->users);
    if (spare->users.count) return false;
    block_free(held, spare);
    return true;
}

static bool waits_for_host(const block *spare) {
    for (size_t i = 0; i < spare->users.count; i++) {
        const command *each = ref_command(spare->users.items[i]);
        if (each && each->is_behind_host && !each->batch) return true;
    }
    return false;
}

/* Whether a command of the queue would in any case come after all of the block's users, or their lane. */
static bool suits(const block *spare, const slc_queue *queue) {
    for (size_t i = 0; i < spare->users.count; i++) {
        const command *each = ref_command(spare->users.items[i]);
        if (!each) continue;
        if (!queue) return false;
        if (each->batch ? each->batch->lane != queue->current : each->queue != queue || !(queue->flags & SLC_IN_ORDER))
            return false;
    }
    return true;
}

/* Where room is scarce, a block that is too large would push other buffers out. */
static size_t most_waste(const slc_context *context, size_t size, uint32_t memory, reuse terms) {
    if (memory != HOST_MEMORY && (context->memory_limit != SIZE_MAX || context->owners[memory]->is_short)) return 0;
    return terms == REUSE_IF_FREE ? size / 8 : size;
}

bool pool_reuse(domain *held, replica *place, uint32_t memory, const slc_queue *queue, reuse terms) {
    ASSERT_HELD(held);
    size_t size = pool_block_size(place->buffer), waste = most_waste(held->context, size, memory, terms), depth = 0;
    block *best = NULL;
    for (list *link = held->spare_blocks.previous; link != &held->spare_blocks; link = link->previous) {
        if (terms != REUSE_RATHER_THAN_EVICT && depth++ == POOL_SEARCH_DEPTH) break;
        block *spare = CONTAINER(link, block, link);
        if (spare->memory != memory || spare->size < size || spare->size - size > waste) continue;
        /* Of equals it takes the lowest, whatever the order of their releases, so that a loop's addresses repeat. */
        if (best && spare->size == best->size && (uintptr_t)spare->address > (uintptr_t)best->address) continue;
        if (terms == REUSE_IF_FREE ? !suits(spare, queue) : waits_for_host(spare)) continue;
        best = spare;
        waste = spare->size - size;
        if (!waste && terms == REUSE_RATHER_THAN_EVICT) break;
    }
    if (!best) return false;
    unlist(held, best);
    account_reuse(&held->context->accounts[memory], best->size);
    best->is_released = best->is_surplus = false;
    give(held->context, place, best);
    return true;
}

void pool_drop_alias(slc_buffer *buffer, uint32_t memory) {
    replica *alias = &buffer->replicas[memory];
    if (!alias->is_alias) return;
    slc_device *device = buffer->handle.context->owners[memory];
    if (device->native->sharing == MEMORY_ALIAS_ANY)
        device->table->buffer_free(device->native, alias->address, buffer->size);
    alias->address = NULL;
    alias->block = NULL;
    alias->is_alias = false;
}

static void count_released(slc_context *context, block *given_up) {
    if (!given_up->is_released) account_release(&context->accounts[given_up->memory], given_up->size);
    given_up->is_released = true;
}

bool pool_take_back(domain *held, replica *place, uint32_t memory) {
    ASSERT_HELD(held);
    pool_drop_alias(place->buffer, memory);
    block *spare = place->block;
    if (!spare) return true;
    size_t inherited = spare->users.count;
    if (!buffer_list_users(held, place->buffer, &spare->users)) {
        spare->users.count = inherited;
        return false;
    }
    if (place->is_used) { /* this owner's users follow the last one's */
        for (size_t i = 0; i < inherited; i++) spare->users.items[i] = (user_ref){0};
        refs_drop_ended(&spare->users);
    }
    if (memory != HOST_MEMORY) {
        slc_device *device = held->context->owners[memory];
        lock_take(&device->residents_lock);
        list_remove(&place->link);
        lock_give(&device->residents_lock);
    }
    place->block = NULL;
    place->address = NULL;
    count_released(held->context, spare);
    list_append(spare->is_surplus ? held->spare_blocks.next : &held->spare_blocks, &spare->link);
    held->spare_bytes += spare->size;
    held->spare_count++;
    held->needs_dispatch = held->has_news = true;
    progress_notice(held->context); /* which frees what is still spare when things go quiet */
    return true;
}

void pool_take_all(domain *held, slc_buffer *buffer) {
    ASSERT_HELD(held);
    size_t count = held->context->memory_count;
    bool has_alias = false;
    for (size_t memory = 0; memory < count; memory++) has_alias |= buffer->replicas[memory].is_alias;
    for (uint32_t memory = 0; memory < count; memory++) {
        replica *place = &buffer->replicas[memory];
        if (place->block) count_released(held->context, place->block);
        if (!has_alias) pool_take_back(held, place, memory);
    }
}

void pool_trim(domain *held) {
    ASSERT_HELD(held);
    size_t busy = 0;
    LIST_EACH(link, &held->spare_blocks) {
        block *spare = CONTAINER(link, block, link);
        if (!spare->is_surplus && held->spare_count <= POOL_SPARE_BLOCKS && held->spare_bytes <= POOL_SPARE_BYTES)
            return;
        if (!free_if_idle(held, spare) && ++busy == POOL_BUSY_PASSED) return;
    }
}

void pool_settle(domain *held, uint32_t memory) {
    ASSERT_HELD(held);
    pool_unpin(held);
    LIST_EACH(link, &held->spare_blocks) {
        if (account_is_settled(&held->context->accounts[memory])) return;
        if (CONTAINER(link, block, link)->memory == memory) free_if_idle(held, CONTAINER(link, block, link));
    }
}

void pool_free_unused(domain *held) {
    ASSERT_HELD(held);
    pool_unpin(held);
    LIST_EACH(link, &held->spare_blocks) free_if_idle(held, CONTAINER(link, block, link));
}

size_t pool_coming_free(domain *held, uint32_t memory) {
    ASSERT_HELD(held);
    size_t bytes = 0;
    LIST_EACH(link, &held->spare_blocks) {
        block *spare = CONTAINER(link, block, link);
        if (free_if_idle(held, spare)) continue;
        if (!waits_for_host(spare)) {
            bytes += spare->memory == memory ? spare->size : 0;
            continue;
        }
        list_remove(link);
        list_append(&held->pinned_blocks, link);
        held->pinned_count++;
    }
    return bytes;
}

void pool_unpin(domain *held) { list_move_all_to_front(&held->spare_blocks, &held->pinned_blocks); }
