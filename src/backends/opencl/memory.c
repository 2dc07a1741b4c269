#include "backends/opencl/device.h"

#include <stdlib.h>
#include <string.h>

/* A made-up address is, from the top: a one, 5 bits of the device's index, a slot and an offset. */
enum { OFFSET_BITS = 38, SLOT_BITS = 20, PAGE_SLOTS = (1 << SLOT_BITS) / OPENCL_SLOT_PAGES };
#define OFFSET_LIMIT ((uintptr_t)1 << OFFSET_BITS)

typedef struct opencl_slot {
    cl_mem object; /* NULL while free */
    char *host;    /* where an alias starts */
    size_t size;   /* of the object */
    size_t owned;  /* what it adds to `allocated` */
    uint64_t serial;
    uint32_t next_free;
} opencl_slot;

typedef struct opencl_svm {
    uintptr_t start;
    size_t size;
    cl_mem object; /* over the same bytes */
    slc_memory kind;
} opencl_svm;

slc_status opencl_object_create(opencl_device *device, cl_mem_flags flags, size_t size, void *host, cl_mem *object) {
    slc_status status = opencl_open(device);
    if (status) return status;
    cl_int error;
    *object = OPENCL_MAKE(device, CreateBuffer, &error, device->context, flags, size, host);
    if (error == CL_OUT_OF_RESOURCES) error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return opencl_check("clCreateBuffer", error);
}

/* ---- Made-up addresses ---- */

static uintptr_t address_tag(const opencl_device *device) { return 32 | device->base.info.index % 32; }
static uint32_t slot_index(const void *address) { return ((uintptr_t)address >> OFFSET_BITS) % (1 << SLOT_BITS); }
static opencl_slot *slot_at(opencl_memory *memory, uint32_t index) {
    opencl_slot *page = memory->pages[index / PAGE_SLOTS];
    return page ? &page[index % PAGE_SLOTS] : NULL;
}

static slc_status take_slot(opencl_memory *memory, uint32_t *index) {
    if (memory->first_free) {
        *index = memory->first_free - 1;
        memory->first_free = slot_at(memory, *index)->next_free;
        return SLC_OK;
    }
    if (memory->slot_count == 1 << SLOT_BITS)
        return fail(SLC_NO_MEMORY, "an OpenCL device holds at most %d buffers", 1 << SLOT_BITS);
    opencl_slot **page = &memory->pages[memory->slot_count / PAGE_SLOTS];
    if (!*page) *page = calloc(PAGE_SLOTS, sizeof **page);
    if (!*page) return fail_no_memory();
    *index = memory->slot_count++;
    return SLC_OK;
}

static slc_status add_object(opencl_device *device, char *host, size_t size, void **address) {
    if (size >= OFFSET_LIMIT) return fail(SLC_NO_MEMORY, "%zu bytes are too many for an OpenCL buffer", size);
    opencl_slot slot = {.host = host, .size = size, .owned = host ? 0 : size};
    cl_mem_flags flags = CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0);
    slc_status status = opencl_object_create(device, flags, size, host, &slot.object);
    if (status) return status;

    opencl_memory *memory = &device->memory;
    uint32_t index = 0;
    pthread_mutex_lock(&memory->lock);
    /* Drivers find room only at an object's first use, which is too late for the core to evict. */
    size_t left = device->base.info.memory - memory->allocated;
    status = slot.owned > left ? fail(SLC_NO_MEMORY, "%zu bytes are wanted, and the device has %zu left", size, left)
                               : take_slot(memory, &index);
    if (!status) {
        slot.serial = ++memory->slots_made;
        memory->allocated += slot.owned;
        *slot_at(memory, index) = slot;
    }
    pthread_mutex_unlock(&memory->lock);
    if (status) {
        OPENCL_RELEASE(device, ReleaseMemObject, slot.object);
        return status;
    }
    *address = (void *)((address_tag(device) << SLOT_BITS | index) << OFFSET_BITS);
    return SLC_OK;
}

slc_status opencl_buffer_allocate(backend_device *base, size_t size, void **address) {
    return add_object(opencl_device_of(base), NULL, size, address);
}

slc_status opencl_buffer_alias(backend_device *base, void *host, size_t size, void **address) {
    return add_object(opencl_device_of(base), host, size, address);
}

void opencl_buffer_free(backend_device *base, void *address, size_t size) {
    (void)size;
    opencl_device *device = opencl_device_of(base);
    opencl_memory *memory = &device->memory;
    pthread_mutex_lock(&memory->lock);
    opencl_slot *slot = slot_at(memory, slot_index(address));
    cl_mem object = slot->object;
    memory->allocated -= slot->owned;
    *slot = (opencl_slot){.next_free = memory->first_free};
    memory->first_free = slot_index(address) + 1;
    atomic_fetch_add_explicit(&memory->frees, 1, memory_order_relaxed);
    pthread_mutex_unlock(&memory->lock);
    OPENCL_RELEASE(device, ReleaseMemObject, object);
}

/* ---- Shared virtual memory ---- */

/* How many allocations start at or before `address`. */
static size_t svm_rank(const opencl_memory *memory, uintptr_t address) {
    size_t low = 0, high = memory->svm_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memory->svm[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool svm_find(opencl_memory *memory, const void *pointer, opencl_svm *found) {
    pthread_mutex_lock(&memory->lock);
    size_t rank = svm_rank(memory, (uintptr_t)pointer);
    *found = rank ? memory->svm[rank - 1] : (opencl_svm){0};
    pthread_mutex_unlock(&memory->lock);
    return (uintptr_t)pointer - found->start < found->size;
}

static slc_status svm_insert(opencl_memory *memory, opencl_svm added) {
    if (memory->svm_count == memory->svm_capacity) {
        size_t capacity = memory->svm_capacity * 2 + 16;
        opencl_svm *grown = realloc(memory->svm, capacity * sizeof *grown);
        if (!grown) return fail_no_memory();
        memory->svm = grown, memory->svm_capacity = capacity;
    }
    size_t rank = svm_rank(memory, added.start);
    memmove(memory->svm + rank + 1, memory->svm + rank, (memory->svm_count++ - rank) * sizeof added);
    memory->svm[rank] = added;
    memory->svm_changes++;
    return SLC_OK;
}

slc_status opencl_allocate(backend_device *base, slc_memory kind, size_t size, void **pointer) {
    opencl_device *device = opencl_device_of(base);
    bool is_fine = device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if (kind != SLC_DEVICE_MEMORY && !is_fine)
        return fail(SLC_UNSUPPORTED, "host and shared memory need fine-grained SVM, which %s lacks", base->info.name);
    if (!device->svm) return opencl_buffer_allocate(base, size, pointer);

    slc_status status = opencl_open(device);
    if (status) return status;
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
    if (kind != SLC_DEVICE_MEMORY)
        flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER | (device->svm & CL_DEVICE_SVM_ATOMICS ? CL_MEM_SVM_ATOMICS : 0);
    /* PoCL refuses to align beyond the widest type, so there is room to do it here. */
    char *start =
        size < OFFSET_LIMIT ? OPENCL_GATED_MAKE(device->api.SVMAlloc(device->context, flags, size + 256, 0)) : NULL;
    if (!start) return fail(SLC_NO_MEMORY, "clSVMAlloc found no room for %zu bytes", size);

    opencl_svm added = {(uintptr_t)start, size + 256, NULL, kind};
    status = opencl_object_create(device, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, added.size, start, &added.object);
    if (!status) {
        pthread_mutex_lock(&device->memory.lock);
        status = svm_insert(&device->memory, added);
        pthread_mutex_unlock(&device->memory.lock);
        if (status) OPENCL_RELEASE(device, ReleaseMemObject, added.object);
    }
    if (status)
        OPENCL_RELEASE(device, SVMFree, device->context, start);
    else
        *pointer = start + -added.start % 256;
    return status;
}

void opencl_free(backend_device *base, slc_memory kind, void *pointer, size_t size) {
    (void)size;
    (void)kind;
    if (opencl_is_made_up(pointer)) {
        opencl_buffer_free(base, pointer, 0);
        return;
    }
    opencl_device *device = opencl_device_of(base);
    opencl_memory *memory = &device->memory;
    pthread_mutex_lock(&memory->lock);
    size_t rank = svm_rank(memory, (uintptr_t)pointer);
    opencl_svm freed = memory->svm[rank - 1];
    memmove(memory->svm + rank - 1, memory->svm + rank, (memory->svm_count-- - rank) * sizeof freed);
    memory->svm_changes++;
    atomic_fetch_add_explicit(&memory->svm_frees, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&memory->frees, 1, memory_order_relaxed);
    pthread_mutex_unlock(&memory->lock);
    OPENCL_RELEASE(device, ReleaseMemObject, freed.object);
    OPENCL_RELEASE(device, SVMFree, device->context, (void *)freed.start);
}

slc_status opencl_declare_svm(opencl_device *device, cl_kernel kernel, uint64_t *declared) {
    opencl_memory *memory = &device->memory;
    slc_status status = SLC_OK;
    pthread_mutex_lock(&memory->lock);
    if (*declared != memory->svm_changes && memory->svm_count) {
        uintptr_t *starts = malloc(memory->svm_count * sizeof *starts);
        for (size_t i = 0; starts && i < memory->svm_count; i++) starts[i] = memory->svm[i].start;
        status = starts ? OPENCL_CALL(device, SetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                      memory->svm_count * sizeof *starts, starts)
                        : fail_no_memory();
        free(starts);
    }
    if (!status) *declared = memory->svm_changes;
    pthread_mutex_unlock(&memory->lock);
    return status;
}

/* ---- From an address to an object ---- */

#define SVM_SERIALS (UINT64_C(1) << 63) /* apart from those of slots */

slc_status opencl_classify(backend_device *base, const void *pointer, address_kind *kind) {
    opencl_svm found;
    if (opencl_is_made_up(pointer))
        *kind = ADDRESS_DEVICE;
    else if (svm_find(&opencl_device_of(base)->memory, pointer, &found))
        *kind = found.kind == SLC_HOST_MEMORY ? ADDRESS_PINNED : ADDRESS_DEVICE;
    else
        *kind = ADDRESS_PAGEABLE;
    return SLC_OK;
}

slc_status opencl_locate_argument(opencl_device *device, const void *address, opencl_place *place) {
    if (!opencl_is_made_up(address)) {
        uint64_t frees = atomic_load_explicit(&device->memory.svm_frees, memory_order_relaxed);
        *place = (opencl_place){.host = (char *)address, .serial = frees + 1};
        return SLC_OK;
    }
    bool is_ours = (uintptr_t)address >> (OFFSET_BITS + SLOT_BITS) == address_tag(device);
    const opencl_slot *slot = is_ours ? slot_at(&device->memory, slot_index(address)) : NULL;
    if (!slot || !slot->object) return fail(SLC_INVALID, "%p is not memory of %s", address, device->base.info.name);
    size_t offset = (uintptr_t)address % OFFSET_LIMIT;
    *place = (opencl_place){slot->object, offset, slot->size, slot->host ? slot->host + offset : NULL, slot->serial};
    return SLC_OK;
}

slc_status opencl_locate(opencl_device *device, const void *address, opencl_place *place) {
    opencl_svm found;
    if (opencl_is_made_up(address) || !svm_find(&device->memory, address, &found))
        return opencl_locate_argument(device, address, place);
    uint64_t frees = atomic_load_explicit(&device->memory.svm_frees, memory_order_relaxed);
    *place = (opencl_place){.object = found.object,
                            .offset = (uintptr_t)address - found.start,
                            .object_size = found.size,
                            .serial = SVM_SERIALS + frees};
    return SLC_OK;
}

slc_status opencl_object_at(opencl_device *device, const opencl_place *place, size_t size, cl_mem *object) {
    *object = place->object;
    if (!place->offset || !size) return SLC_OK;
    if (place->offset % device->alignment)
        return fail(SLC_UNSUPPORTED, "its range must start on a multiple of %zu bytes here, and is %zu past one",
                    device->alignment, place->offset % device->alignment);
    cl_int error;
    cl_buffer_region region = {place->offset, size};
    *object = OPENCL_MAKE(device, CreateSubBuffer, &error, place->object, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    return opencl_check("clCreateSubBuffer", error);
}

void opencl_release_later(opencl_device *device, cl_mem part) {
    pthread_mutex_lock(&device->memory.lock);
    bool is_kept = vector_push(&device->memory.used_parts, part);
    pthread_mutex_unlock(&device->memory.lock);
    if (!is_kept) OPENCL_RELEASE(device, ReleaseMemObject, part);
}

opencl_objects opencl_take_used_parts(opencl_device *device) {
    pthread_mutex_lock(&device->memory.lock);
    opencl_objects taken = device->memory.used_parts;
    device->memory.used_parts = (opencl_objects){0};
    pthread_mutex_unlock(&device->memory.lock);
    return taken;
}

void opencl_release_all(opencl_device *device, opencl_objects *objects) {
    for (size_t i = 0; i < objects->count; i++) OPENCL_RELEASE(device, ReleaseMemObject, objects->items[i]);
    vector_free(objects);
}

void opencl_memory_close(opencl_device *device) {
    opencl_release_all(device, &device->memory.used_parts);
    for (size_t i = 0; i < OPENCL_SLOT_PAGES; i++) free(device->memory.pages[i]);
    free(device->memory.svm);
    pthread_mutex_destroy(&device->memory.lock);
}
