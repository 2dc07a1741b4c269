#include "front/opencl/storage.h"

enum {
    MOST_SPARE_BYTES = 512 << 20, /* in a context, or this share of the device's memory if that is less: */
    SPARE_SHARE = 16,
    SLACK = 8,           /* a block may be larger than its buffer by this share */
    HOST_ALIGNMENT = 64, /* of the program's memory, for kernels to use it in place: all but long16 and double16 */
    GRAIN = 256, /* of a block's size, as on other drivers: programs that reach a little past a buffer rely on that */
    PAGE = 4096
};

static slc_device *device_of(cl_mem memory) { return memory->object.context->device->native; }

static size_t block_size(cl_mem root) { return (root->size + GRAIN - 1) / GRAIN * GRAIN; }

/* ---- Spare blocks. All of these need the context's lock. ---- */

static spare_block remove_spare(cl_context context, size_t index) {
    spare_block taken = context->spares[index];
    memmove(&context->spares[index], &context->spares[index + 1], (--context->spare_count - index) * sizeof taken);
    context->spare_bytes -= taken.capacity;
    return taken;
}

static void free_spare(cl_context context, size_t index) {
    slc_free(context->device->native, remove_spare(context, index).address);
}

static bool keep_spare(cl_mem root) {
    cl_context context = root->object.context;
    size_t room = context->device->info->memory / SPARE_SHARE;
    if (room > MOST_SPARE_BYTES) room = MOST_SPARE_BYTES;
    if (root->user_count != 1 || !queue_is_in_order(root->users[0]) || root->capacity > room) return false;
    while (context->spare_count == MOST_SPARE_BLOCKS || context->spare_bytes + root->capacity > room)
        free_spare(context, 0);
    context->spares[context->spare_count++] = (spare_block){root->address, root->capacity, root->users[0]};
    context->spare_bytes += root->capacity;
    return true;
}

/* The lowest that fits, whatever the order of the releases, so that a loop's addresses repeat in each turn. */
static bool take_spare(cl_mem root, cl_command_queue queue) {
    cl_context context = root->object.context;
    size_t size = block_size(root);
    const spare_block *lowest = NULL;
    for (size_t i = context->open_user_events ? 0 : context->spare_count; i--;) {
        const spare_block *each = &context->spares[i];
        if (each->queue != queue || each->capacity < size || each->capacity - size > size / SLACK) continue;
        if (!lowest || (uintptr_t)each->address < (uintptr_t)lowest->address) lowest = each;
    }
    if (!lowest) return false;
    spare_block taken = remove_spare(context, (size_t)(lowest - context->spares));
    root->address = taken.address;
    root->capacity = taken.capacity;
    root->is_reused = true;
    if (!queue->is_lender) queue->next_lender = context->lenders, context->lenders = queue;
    queue->is_lender = true;
    return true;
}

/* A lender that cannot be marked, for want of memory, is waited for instead. */
static void settle_lenders(cl_context context) {
    for (cl_command_queue each = context->lenders; each; each = each->next_lender) {
        slc_release(each->settled);
        if (queue_mark(each, &each->settled)) slc_queue_wait(each->native);
        each->is_lender = false;
    }
    context->lenders = NULL;
}

static cl_int allocate(cl_mem root) {
    cl_context context = root->object.context;
    void *address;
    slc_status status = slc_alloc(device_of(root), SLC_DEVICE_MEMORY, block_size(root), &address);
    if (status == SLC_NO_MEMORY && context->spare_count) {
        while (context->spare_count) free_spare(context, 0);
        status = slc_alloc(device_of(root), SLC_DEVICE_MEMORY, block_size(root), &address);
    }
    cl_int error = translate(status);
    if (error) return status == SLC_NO_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE : error;
    root->address = address;
    root->capacity = block_size(root);
    return CL_SUCCESS;
}

/* ---- A root's life ---- */

size_t storage_shared_room(const void *pointer) {
    slc_allocation found;
    if (slc_pointer_describe(runtime, pointer, &found) || !found.start || found.kind != SLC_SHARED_MEMORY) return 0;
    return found.size - (size_t)((const char *)pointer - (char *)found.start);
}

static cl_int upload(cl_mem root, const void *bytes) {
    cl_device_id device = root->object.context->device;
    if (!strcmp(device->info->backend, "cpu")) {
        memcpy(root->address, bytes, root->size);
        return CL_SUCCESS;
    }
    slc_queue *service;
    slc_event *copied = NULL;
    cl_int error = device_service(device, &service);
    if (!error)
        error = translate(
            slc_copy(service, slc_at(root->address), slc_at(bytes), root->size, &(slc_submit){.event = &copied}));
    if (!error) error = translate(slc_event_wait(copied));
    slc_release(copied);
    return error;
}

cl_int storage_initialize(cl_mem root, void *host) {
    cl_context context = root->object.context;
    if (!host) return CL_SUCCESS;
    root->usage = USAGE_OTHER;
    if (root->flags & CL_MEM_USE_HOST_PTR) {
        size_t shared = storage_shared_room(root->host = host);
        if (shared && shared < root->size)
            return refuse(CL_INVALID_BUFFER_SIZE, "size is %zu, but host_ptr's allocation has %zu", root->size, shared);
        if ((context->device->is_host && (uintptr_t)host % HOST_ALIGNMENT == 0) || shared) {
            root->address = host;
            return CL_SUCCESS;
        }
    }
    pthread_mutex_lock(&context->lock);
    cl_int error = allocate(root);
    pthread_mutex_unlock(&context->lock);
    return error ? error : upload(root, host);
}

static cl_int list_user(cl_mem root, cl_command_queue queue) {
    for (size_t i = 0; i < root->user_count; i++)
        if (root->users[i] == queue) return CL_SUCCESS;
    cl_command_queue *users = realloc((void *)root->users, (root->user_count + 1) * sizeof *users);
    if (!users) return refuse_no_memory();
    root->users = users;
    users[root->user_count++] = object_hold(queue);
    return CL_SUCCESS;
}

/* Leaves the lock meanwhile. */
static void wait_for_earlier_users(cl_mem root) {
    cl_context context = root->object.context;
    settle_lenders(context);
    slc_event *settled = root->users[0]->settled;
    slc_retain(settled);
    pthread_mutex_unlock(&context->lock);
    if (settled) context_note_result(context, slc_event_wait(settled));
    slc_release(settled);
    pthread_mutex_lock(&context->lock);
    root->is_reused = false;
}

cl_int storage_add_user(cl_mem root, cl_command_queue queue) {
    cl_context context = root->object.context;
    pthread_mutex_lock(&context->lock);
    cl_int error = list_user(root, queue);
    if (!error && !root->address && (root->user_count > 1 || !take_spare(root, queue))) error = allocate(root);
    if (!error && root->is_reused && queue != root->users[0]) wait_for_earlier_users(root);
    if (!error) atomic_store_explicit(&root->latest_user, queue, memory_order_release);
    pthread_mutex_unlock(&context->lock);
    return error;
}

/* Programs ask for CL_MEM_ALLOC_HOST_PTR to get pinned memory, which is slow to allocate and quick to copy. */
static bool has_pinned_mirror(cl_mem root) { return root->flags & CL_MEM_ALLOC_HOST_PTR; }

static cl_int make_mirror(cl_mem root) {
    void *made = NULL;
    if (has_pinned_mirror(root))
        slc_alloc(device_of(root), SLC_HOST_MEMORY, root->size, &made);
    else if (posix_memalign(&made, PAGE, root->size))
        made = NULL;
    root->mirror = made;
    return made ? CL_SUCCESS : refuse(CL_MAP_FAILURE, "the host has no room for %zu bytes", root->size);
}

cl_int storage_host_view(cl_mem memory, char **view) {
    cl_mem root = memory->root;
    cl_context context = root->object.context;
    cl_int error = CL_SUCCESS;
    char *start = root->host ? root->host : context->device->is_host ? root->address : NULL;
    if (!start) {
        pthread_mutex_lock(&context->lock);
        if (!root->mirror) error = make_mirror(root);
        start = root->mirror;
        pthread_mutex_unlock(&context->lock);
    }
    *view = error ? NULL : start + memory->offset;
    return error;
}

bool storage_outlives_commands(cl_mem root) { return root->mirror && !has_pinned_mirror(root); }

void storage_release(cl_mem root) {
    cl_context context = root->object.context;
    if (root->mirror && has_pinned_mirror(root)) slc_free(device_of(root), root->mirror);
    if (!root->capacity) return;
    if (root->usage == USAGE_LAUNCHES && root->user_count == 1)
        slc_temporary_end(root->users[0]->native, root->address);
    pthread_mutex_lock(&context->lock);
    bool is_kept = keep_spare(root);
    pthread_mutex_unlock(&context->lock);
    if (!is_kept) slc_free(device_of(root), root->address);
}

void storage_finish(cl_mem root) {
    if (!has_pinned_mirror(root)) free(root->mirror);
    for (size_t i = 0; i < root->user_count; i++) object_drop(root->users[i]);
    free((void *)root->users);
}

void storage_count_user_event(cl_context context, bool is_opening) {
    pthread_mutex_lock(&context->lock);
    if (is_opening) settle_lenders(context);
    context->open_user_events += is_opening ? 1 : -1;
    pthread_mutex_unlock(&context->lock);
}

void storage_forget_queue(cl_command_queue queue) {
    cl_context context = queue->object.context;
    pthread_mutex_lock(&context->lock);
    for (size_t i = context->spare_count; i--;)
        if (context->spares[i].queue == queue) free_spare(context, i);
    cl_command_queue *link = &context->lenders;
    while (*link && *link != queue) link = &(*link)->next_lender;
    if (*link) *link = queue->next_lender;
    pthread_mutex_unlock(&context->lock);
    slc_release(queue->settled);
}
