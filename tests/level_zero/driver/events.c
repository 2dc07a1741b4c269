/* Events and their pools, as the host sees them. */
#include "driver.h"

static ze_result_t create_pool(ze_context_handle_t owner, const ze_event_pool_desc_t *wanted, uint32_t device_count,
                               ze_device_handle_t *devices, ze_event_pool_handle_t *handle) {
    ENTER();
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_EVENT_POOL_DESC && wanted->count && (!device_count || devices),
            "a bad description");
    event_pool *made = object_create("event_pool", sizeof *made + wanted->count, AS(context, owner));
    made->flags = wanted->flags;
    made->count = wanted->count;
    *handle = (ze_event_pool_handle_t)made;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t handle) {
    LOCK();
    object_destroy(__func__, &AS(event_pool, handle)->base);
    object_release((object *)handle);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_event(ze_event_pool_handle_t from, const ze_event_desc_t *wanted, ze_event_handle_t *handle) {
    ENTER();
    event_pool *pool = AS(event_pool, from);
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_EVENT_DESC, "a bad description");
    REQUIRE(wanted->index < pool->count && !pool->taken[wanted->index], "index %u is not free", wanted->index);
    REQUIRE(wanted->signal && wanted->wait, "with no scope, the event would not pass data from command to command");
    pool->taken[wanted->index] = true;
    event *made = object_create("event", sizeof *made, pool);
    made->index = wanted->index;
    made->host_visible = (pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) && (wanted->signal & ZE_EVENT_SCOPE_FLAG_HOST);
    made->keeps_times = pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    driver.counts.events_made++;
    driver.counts.host_visible_events_made += (pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0;
    *handle = (ze_event_handle_t)made;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_event(ze_event_handle_t handle) {
    LOCK();
    event *destroyed = AS(event, handle);
    ((event_pool *)destroyed->base.parent)->taken[destroyed->index] = false;
    object_destroy(__func__, &destroyed->base);
    object_release(&destroyed->base);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t query_event(ze_event_handle_t handle) {
    LOCK();
    const event *asked = AS(event, handle);
    REQUIRE(asked->host_visible, "the host cannot see this event");
    driver.counts.queries++;
    if (driver.lost) return ZE_RESULT_ERROR_DEVICE_LOST;
    return asked->signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static ze_result_t reset_event(ze_event_handle_t handle) {
    ENTER();
    event *reset = AS(event, handle);
    REQUIRE(reset->host_visible, "the host cannot reach this event");
    REQUIRE(!reset->base.pending || driver.lost, "the event is still in use");
    reset->signalled = false;
    return ZE_RESULT_SUCCESS;
}

TABLE(EventPool, event_pool, .pfnCreate = create_pool, .pfnDestroy = destroy_pool)
TABLE(Event, event, .pfnCreate = create_event, .pfnDestroy = destroy_event, .pfnQueryStatus = query_event,
      .pfnHostReset = reset_event)
