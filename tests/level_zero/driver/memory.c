/* Allocations. Each is a mapping of its own, so that a use after its free faults. */
#include "driver.h"

#include <sys/mman.h>

enum { PAGE = 4096, GARBAGE = 0xa5, GARBAGE_SIZE = 1 << 20 };

static allocation **allocations; /* by address */
static size_t allocation_count;
static uint64_t resident_size;
static int device_key; /* a protection key that only engines hold, or -1 */

static void make_key(void) { device_key = pkey_alloc(0, PKEY_DISABLE_ACCESS); }

bool driver_hides_device_memory(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    return device_key >= 0;
}

void memory_reveal(void) {
    if (driver_hides_device_memory()) pkey_set(device_key, 0);
}

static size_t count_up_to(const void *address) {
    size_t low = 0, high = allocation_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)allocations[middle]->start <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

allocation *allocation_at(const void *address) {
    size_t count = count_up_to(address);
    allocation *last = count ? allocations[count - 1] : NULL;
    return last && (uintptr_t)address - (uintptr_t)last->start < last->size ? last : NULL;
}

bool memory_make_resident(allocation *wanted) {
    if (wanted->resident || wanted->type != ZE_MEMORY_TYPE_DEVICE) return true;
    if (resident_size + wanted->size > DEVICE_MEMORY) return false;
    resident_size += wanted->size;
    return wanted->resident = true;
}

static ze_result_t allocate(ze_context_handle_t owner, ze_memory_type_t type, size_t size, size_t alignment,
                            void **pointer) {
    ENTER();
    REQUIRE(size && size <= MAX_ALLOCATION, "the size is %zu", size);
    REQUIRE(alignment <= PAGE && !(alignment & (alignment - 1)), "the alignment is %zu", alignment);
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    memset(start, GARBAGE, size < GARBAGE_SIZE ? size : GARBAGE_SIZE);
    if (type == ZE_MEMORY_TYPE_DEVICE && driver_hides_device_memory())
        pkey_mprotect(start, size, PROT_READ | PROT_WRITE, device_key);

    allocation *made = object_create("allocation", sizeof *made, AS(context, owner));
    made->start = start;
    made->size = size;
    made->type = type;
    size_t place = count_up_to(start);
    allocations = grown(allocations, allocation_count, sizeof *allocations);
    memmove(allocations + place + 1, allocations + place, (allocation_count++ - place) * sizeof *allocations);
    allocations[place] = made;
    *pointer = start;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate_on_device(ze_context_handle_t owner, const ze_device_mem_alloc_desc_t *wanted, size_t size,
                                      size_t alignment, ze_device_handle_t device, void **pointer) {
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC && device, "a bad description");
    return allocate(owner, ZE_MEMORY_TYPE_DEVICE, size, alignment, pointer);
}

static ze_result_t allocate_on_host(ze_context_handle_t owner, const ze_host_mem_alloc_desc_t *wanted, size_t size,
                                    size_t alignment, void **pointer) {
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, "a bad description");
    return allocate(owner, ZE_MEMORY_TYPE_HOST, size, alignment, pointer);
}

static ze_result_t allocate_shared(ze_context_handle_t owner, const ze_device_mem_alloc_desc_t *on_device,
                                   const ze_host_mem_alloc_desc_t *on_host, size_t size, size_t alignment,
                                   ze_device_handle_t device, void **pointer) {
    REQUIRE(on_device->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC &&
                on_host->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC && device,
            "a bad description");
    return allocate(owner, ZE_MEMORY_TYPE_SHARED, size, alignment, pointer);
}

static ze_result_t free_memory(ze_context_handle_t owner, void *pointer) {
    LOCK();
    allocation *found = allocation_at(pointer);
    REQUIRE(found && found->start == pointer && found->base.parent == &AS(context, owner)->base,
            "%p is not the start of one of the context's allocations", pointer);
    object_destroy(__func__, &found->base);
    size_t after = count_up_to(pointer);
    memmove(allocations + after - 1, allocations + after, (allocation_count-- - after) * sizeof *allocations);
    if (found->resident) resident_size -= found->size;
    munmap(pointer, found->size);
    object_release(&found->base);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_memory(ze_context_handle_t owner, const void *pointer,
                                   ze_memory_allocation_properties_t *properties, ze_device_handle_t *device) {
    (void)device;
    LOCK();
    const allocation *found = allocation_at(pointer);
    properties->type = found && found->base.parent == &AS(context, owner)->base ? found->type : ZE_MEMORY_TYPE_UNKNOWN;
    return ZE_RESULT_SUCCESS;
}

TABLE(Mem, mem, .pfnAllocDevice = allocate_on_device, .pfnAllocHost = allocate_on_host,
      .pfnAllocShared = allocate_shared, .pfnFree = free_memory, .pfnGetAllocProperties = describe_memory)
