/* Command lists. Appending checks a command and keeps it; nothing is read or written until it runs. */
#include "driver.h"

enum { FLAG_IN_ORDER = 1 << 3 };

static ze_result_t create_list(ze_context_handle_t owner, ze_device_handle_t device,
                               const ze_command_list_desc_t *wanted, ze_command_list_handle_t *handle) {
    ENTER();
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC && device, "a bad description");
    command_list *made = object_create("command_list", sizeof *made, AS(context, owner));
    made->group = wanted->commandQueueGroupOrdinal;
    made->in_order = (wanted->flags & FLAG_IN_ORDER) && driver.version >= ZE_MAKE_VERSION(1, 7);
    driver.counts.lists_made++;
    *handle = (ze_command_list_handle_t)made;
    return ZE_RESULT_SUCCESS;
}

static void empty(command_list *list) {
    for (command *at = list->commands; at < list->commands + list->count; at++) {
        for (size_t i = 0; i < at->use_count; i++) object_release(at->uses[i]);
        free(at->uses);
        free(at->launch);
    }
    list->count = 0;
    list->closed = false;
}

static ze_result_t destroy_list(ze_command_list_handle_t handle) {
    LOCK();
    command_list *list = AS(command_list, handle);
    object_destroy(__func__, &list->base);
    empty(list);
    free(list->commands);
    object_release(&list->base);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t reset_list(ze_command_list_handle_t handle) {
    ENTER();
    REQUIRE(!AS(command_list, handle)->base.pending, "the list is in flight");
    empty((command_list *)handle);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t close_list(ze_command_list_handle_t handle) {
    ENTER();
    REQUIRE(!AS(command_list, handle)->closed, "the list is closed already");
    ((command_list *)handle)->closed = true;
    return ZE_RESULT_SUCCESS;
}

void command_use(command *user, object *used) {
    user->uses = grown(user->uses, user->use_count, sizeof *user->uses);
    user->uses[user->use_count++] = used;
    used->references++;
}

typedef struct events {
    ze_event_handle_t signal;
    uint32_t wait_count;
    ze_event_handle_t *waits;
    uint32_t subject_count;
    ze_event_handle_t *subjects;
} events;

#define EVENT_PARAMETERS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits
#define EVENTS ((events){signal, wait_count, waits, 0, NULL})

static command *append(ze_command_list_handle_t handle, command_kind kind, events given) {
    command_list *list = AS(command_list, handle);
    REQUIRE(!list->closed, "the list is closed");
    REQUIRE(list->group == COMPUTE_GROUP || (kind != COMMAND_LAUNCH && kind != COMMAND_QUERY_TIMES),
            "a copy engine cannot compute");
    REQUIRE(given.wait_count || !given.waits, "events to wait for, but no count of them");
    list->commands = grown(list->commands, list->count, sizeof *list->commands);
    command *added = &list->commands[list->count++];
    *added = (command){.kind = kind, .wait_count = given.wait_count, .subject_count = given.subject_count};
    for (uint32_t i = 0; i < given.wait_count; i++) command_use(added, &AS(event, given.waits[i])->base);
    for (uint32_t i = 0; i < given.subject_count; i++) command_use(added, &AS(event, given.subjects[i])->base);
    if (given.signal) {
        added->signal = AS(event, given.signal);
        command_use(added, &added->signal->base);
    }
    return added;
}

/* Memory that the driver does not know is taken to be the host's. Says whether it is the device's. */
static bool use_memory(command *user, const void *start, size_t size, bool must_be_known) {
    allocation *found = allocation_at(start);
    REQUIRE(start && size, "no memory is named");
    REQUIRE(found || !must_be_known, "%p is not in an allocation", start);
    if (!found) return false;
    REQUIRE(size <= found->size - (size_t)((const char *)start - found->start), "%zu bytes run past the allocation",
            size);
    command_use(user, &found->base);
    return found->type == ZE_MEMORY_TYPE_DEVICE || driver.integrated;
}

static void set_copy(command *copy, char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t row_size,
                     size_t rows) {
    copy->to = to;
    copy->from = from;
    copy->to_pitch = to_pitch;
    copy->from_pitch = from_pitch;
    copy->row_size = row_size;
    copy->rows = rows;
    copy->to_device = use_memory(copy, to, (rows - 1) * to_pitch + row_size, false);
    copy->from_device = use_memory(copy, from, (rows - 1) * from_pitch + row_size, false);
}

static ze_result_t append_copy(ze_command_list_handle_t list, void *to, const void *from, size_t size,
                               EVENT_PARAMETERS) {
    ENTER();
    REQUIRE((uintptr_t)to + size <= (uintptr_t)from || (uintptr_t)from + size <= (uintptr_t)to, "the ends overlap");
    set_copy(append(list, COMMAND_COPY, EVENTS), to, 0, from, 0, size, 1);
    return ZE_RESULT_SUCCESS;
}

static size_t origin_of(const ze_copy_region_t *region, uint32_t pitch) {
    REQUIRE(region->width && region->width <= pitch && region->height && !region->depth,
            "not a region of two dimensions");
    return (size_t)region->originY * pitch + region->originX;
}

static ze_result_t append_region(ze_command_list_handle_t list, void *to, const ze_copy_region_t *to_region,
                                 uint32_t to_pitch, uint32_t to_slice, const void *from,
                                 const ze_copy_region_t *from_region, uint32_t from_pitch, uint32_t from_slice,
                                 EVENT_PARAMETERS) {
    (void)to_slice, (void)from_slice;
    ENTER();
    REQUIRE(to_region->width == from_region->width && to_region->height == from_region->height, "the regions differ");
    set_copy(append(list, COMMAND_COPY, EVENTS), (char *)to + origin_of(to_region, to_pitch), to_pitch,
             (const char *)from + origin_of(from_region, from_pitch), from_pitch, to_region->width, to_region->height);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_fill(ze_command_list_handle_t list, void *to, const void *pattern, size_t pattern_size,
                               size_t size, EVENT_PARAMETERS) {
    ENTER();
    size_t most = AS(command_list, list)->group == COMPUTE_GROUP ? MAX_PATTERN_SIZE : 1;
    REQUIRE(pattern_size && pattern_size <= most && !(pattern_size & (pattern_size - 1)), "a pattern of %zu bytes",
            pattern_size);
    REQUIRE(size % pattern_size == 0 && (uintptr_t)to % pattern_size == 0, "the range does not suit the pattern");
    command *fill = append(list, COMMAND_FILL, EVENTS);
    use_memory(fill, to, size, true);
    fill->to = to;
    fill->row_size = size;
    fill->pattern_size = pattern_size;
    memcpy(fill->pattern, pattern, pattern_size);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t launched,
                                 const ze_group_count_t *groups, EVENT_PARAMETERS) {
    ENTER();
    command *added = append(list, COMMAND_LAUNCH, EVENTS);
    added->launch = launch_capture(added, launched, groups);
    driver.counts.appended_launches++;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_barrier(ze_command_list_handle_t list, EVENT_PARAMETERS) {
    ENTER();
    append(list, wait_count ? COMMAND_WAIT : COMMAND_BARRIER, EVENTS);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_wait(ze_command_list_handle_t list, uint32_t wait_count, ze_event_handle_t *waits) {
    ENTER();
    append(list, COMMAND_WAIT, (events){.wait_count = wait_count, .waits = waits});
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_reset(ze_command_list_handle_t list, ze_event_handle_t reset) {
    ENTER();
    append(list, COMMAND_RESET, (events){.subject_count = 1, .subjects = &reset});
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_timestamp(ze_command_list_handle_t list, uint64_t *to, EVENT_PARAMETERS) {
    ENTER();
    command *added = append(list, COMMAND_TIMESTAMP, EVENTS);
    use_memory(added, added->to = (char *)to, sizeof *to, true);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_query(ze_command_list_handle_t list, uint32_t count, ze_event_handle_t *timed, void *to,
                                const size_t *offsets, EVENT_PARAMETERS) {
    ENTER();
    REQUIRE(!offsets && (uintptr_t)to % sizeof(ze_kernel_timestamp_result_t) == 0, "the results are not aligned");
    for (uint32_t i = 0; i < count; i++) REQUIRE(AS(event, timed[i])->keeps_times, "event %u keeps no times", i);
    command *added = append(list, COMMAND_QUERY_TIMES, (events){signal, wait_count, waits, count, timed});
    use_memory(added, added->to = to, count * sizeof(ze_kernel_timestamp_result_t), true);
    return ZE_RESULT_SUCCESS;
}

TABLE(CommandList, command_list, .pfnCreate = create_list, .pfnDestroy = destroy_list, .pfnClose = close_list,
      .pfnReset = reset_list, .pfnAppendMemoryCopy = append_copy, .pfnAppendMemoryCopyRegion = append_region,
      .pfnAppendMemoryFill = append_fill, .pfnAppendLaunchKernel = append_launch, .pfnAppendBarrier = append_barrier,
      .pfnAppendWaitOnEvents = append_wait, .pfnAppendEventReset = append_reset,
      .pfnAppendWriteGlobalTimestamp = append_timestamp, .pfnAppendQueryKernelTimestamps = append_query)
