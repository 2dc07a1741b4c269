/* Device memory is host memory from the C library, so that AddressSanitizer guards each block's ends. */
#include "device.h"

#include <search.h>

enum {
    ALIGNMENT = 256,
    GARBAGE = 0xa5,         /* fills new memory, so that nobody can rely on zeros... */
    GARBAGE_SIZE = 64 << 10 /* ...up to this size, since tests allocate gigabytes that they never touch */
};

/* Ranges that overlap are equal, so that any byte finds its block. */
static int compare(const void *first, const void *second) {
    const sim_block *a = first, *b = second;
    uintptr_t from = (uintptr_t)a->start, to = (uintptr_t)b->start;
    return from < to ? -(to - from >= a->size) : from - to >= b->size;
}

sim_block *sim_find_block(sim_device *device, const void *address) {
    sim_block **found = tfind(&(sim_block){.start = (char *)address, .size = 1}, &device->blocks, compare);
    return found ? *found : NULL;
}

address_kind sim_kind_of(const sim_block *block) {
    return !block ? ADDRESS_PAGEABLE : block->kind == SLC_HOST_MEMORY ? ADDRESS_PINNED : ADDRESS_DEVICE;
}

static bool register_block(sim_device *device, sim_block *block) {
    pthread_mutex_lock(&device->lock);
    bool fits = device->bytes_allocated + block->size <= sim_memory_limit() && tsearch(block, &device->blocks, compare);
    if (fits) device->bytes_allocated += block->size;
    pthread_mutex_unlock(&device->lock);
    return fits;
}

static slc_status allocate(sim_device *device, slc_memory kind, bool is_buffer, size_t size, void **address) {
    REQUIRE(size, "an allocation is never of size zero");
    slc_status status = sim_visit(device, SIMULATED_ALLOCATE);
    if (status) return status;
    sim_block *block = malloc(sizeof *block);
    void *start = NULL;
    if (block && size <= device->base.info.memory && !posix_memalign(&start, ALIGNMENT, size)) {
        *block = (sim_block){start, size, kind, is_buffer, 0};
        if (register_block(device, block)) {
            device->objects++;
            *address = memset(start, GARBAGE, size < GARBAGE_SIZE ? size : GARBAGE_SIZE);
            return SLC_OK;
        }
    }
    free(start);
    free(block);
    return fail(SLC_NO_MEMORY, "simulated:%u cannot allocate %zu bytes", device->base.info.index, size);
}

/* Returns the block's size. */
static size_t release(sim_device *device, slc_memory kind, bool is_buffer, void *address) {
    pthread_mutex_lock(&device->lock);
    sim_block *block = sim_find_block(device, address);
    REQUIRE(block && block->start == address, "memory is freed once, by the address that was allocated");
    REQUIRE(block->kind == kind && block->is_buffer == is_buffer, "memory is freed as the kind that it was allocated");
    REQUIRE(!block->users, "memory is freed only when no operation in flight uses it");
    size_t size = block->size;
    tdelete(block, &device->blocks, compare);
    device->bytes_allocated -= size;
    pthread_mutex_unlock(&device->lock);
    device->objects--;
    free(address);
    free(block);
    return size;
}

slc_status sim_buffer_allocate(backend_device *base, size_t size, void **address) {
    return allocate((sim_device *)base, SLC_DEVICE_MEMORY, true, size, address);
}

void sim_buffer_free(backend_device *base, void *address, size_t size) {
    size_t allocated = release((sim_device *)base, SLC_DEVICE_MEMORY, true, address);
    REQUIRE(size == allocated, "a buffer is freed with the size that was allocated");
}

slc_status sim_allocate(backend_device *base, slc_memory kind, size_t size, void **pointer) {
    return allocate((sim_device *)base, kind, false, size, pointer);
}

void sim_free(backend_device *base, slc_memory kind, void *pointer, size_t size) {
    (void)size;
    release((sim_device *)base, kind, false, pointer);
}

slc_status sim_classify(backend_device *base, const void *pointer, address_kind *kind) {
    sim_device *device = (sim_device *)base;
    pthread_mutex_lock(&device->lock);
    *kind = sim_kind_of(sim_find_block(device, pointer));
    pthread_mutex_unlock(&device->lock);
    return SLC_OK;
}
