#include "backends/level_zero/events.h"

#include <stdlib.h>

enum { BLOCK_EVENTS = 256 };

/* One pool of the driver's. Its events are made as they are needed. */
typedef struct event_block {
    ze_event_pool_handle_t handle;
    void *ticks;
    uint32_t made;
    struct event_block *earlier;
    zero_event events[BLOCK_EVENTS];
} event_block;

void event_pool_open(event_pool *pool, ze_context_handle_t context, ze_device_handle_t device) {
    *pool = (event_pool){.context = context, .device = device};
    pthread_mutex_init(&pool->lock, NULL);
}

static void free_block(event_pool *pool, event_block *block) {
    for (uint32_t i = 0; i < block->made; i++) ZE_CALL(zeEventDestroy, block->events[i].handle);
    if (block->handle) ZE_CALL(zeEventPoolDestroy, block->handle);
    if (block->ticks) ZE_CALL(zeMemFree, pool->context, block->ticks);
    free(block);
}

void event_pool_close(event_pool *pool) {
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        for (event_block *block = pool->blocks[kind], *earlier; block; block = earlier) {
            earlier = block->earlier;
            free_block(pool, block);
        }
    pthread_mutex_destroy(&pool->lock);
}

static slc_status add_block(event_pool *pool, event_kind kind) {
    static const ze_event_pool_flags_t flags[EVENT_KINDS] = {
        [EVENT_TIMING] = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, [EVENT_VISIBLE] = ZE_EVENT_POOL_FLAG_HOST_VISIBLE};
    event_block *block = calloc(1, sizeof *block);
    if (!block) return fail_no_memory();
    ze_event_pool_desc_t wanted = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL, flags[kind], BLOCK_EVENTS};
    ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    slc_status status = ZE(zeEventPoolCreate, pool->context, &wanted, 1, &pool->device, &block->handle);
    if (!status && kind == EVENT_DEVICE)
        status = ZE(zeMemAllocHost, pool->context, &on_host, BLOCK_EVENTS * sizeof(uint64_t), 64, &block->ticks);
    if (status) {
        free_block(pool, block);
        return status;
    }
    block->earlier = pool->blocks[kind];
    pool->blocks[kind] = block;
    return SLC_OK;
}

static slc_status add_event(event_pool *pool, event_kind kind) {
    slc_status status = pool->blocks[kind] && pool->blocks[kind]->made < BLOCK_EVENTS ? SLC_OK : add_block(pool, kind);
    if (status) return status;
    event_block *block = pool->blocks[kind];
    zero_event *event = &block->events[block->made];
    ze_event_scope_flags_t scope = kind == EVENT_VISIBLE ? ZE_EVENT_SCOPE_FLAG_HOST : ZE_EVENT_SCOPE_FLAG_DEVICE;
    ze_event_desc_t wanted = {ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, block->made, scope, scope};
    status = ZE(zeEventCreate, block->handle, &wanted, &event->handle);
    if (status) return status;
    event->kind = kind;
    if (block->ticks) event->tick = (uint64_t *)block->ticks + block->made;
    block->made++;
    pool->ready[kind] = event;
    return SLC_OK;
}

slc_status zero_event_take(event_pool *pool, event_kind kind, zero_event **event) {
    pthread_mutex_lock(&pool->lock);
    slc_status status = pool->ready[kind] ? SLC_OK : add_event(pool, kind);
    if (!status) {
        *event = pool->ready[kind];
        pool->ready[kind] = (*event)->next;
        (*event)->references = 1;
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void zero_event_release(event_pool *pool, zero_event *event) {
    if (!event || atomic_fetch_sub(&event->references, 1) != 1) return;
    event->next = NULL;
    bool is_reset =
        event->kind == EVENT_VISIBLE ? !ZE_CALL(zeEventHostReset, event->handle) : event->kind != EVENT_DEVICE;
    event_pool_give_back(pool, event, is_reset);
}

zero_event *event_pool_take_stale(event_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    zero_event *chain = pool->stale;
    pool->stale = NULL;
    pthread_mutex_unlock(&pool->lock);
    return chain;
}

void event_pool_give_back(event_pool *pool, zero_event *chain, bool were_reset) {
    if (!chain) return;
    pthread_mutex_lock(&pool->lock);
    for (zero_event *event = chain; event; event = chain) {
        zero_event **onto = were_reset ? &pool->ready[event->kind] : &pool->stale;
        chain = event->next;
        event->next = *onto;
        *onto = event;
    }
    pthread_mutex_unlock(&pool->lock);
}
