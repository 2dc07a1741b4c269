/* The cpu back end's memory. */
#include "backends/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 256, PAGE = 4096, HUGE_PAGE = 2 << 20, STAGGER = PAGE + ALIGNMENT, STAGGER_COUNT = 16 };

/* Stands just before the memory that is handed out. */
typedef struct header {
    void *block;
} header;

/* Large arrays that all began on a huge page would have their elements of one index in one cache set. */
static size_t next_stagger(void) {
    static atomic_uint turn;
    return (size_t)(atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed) % STAGGER_COUNT) * STAGGER;
}

static slc_status allocate(size_t size, void **address) {
    bool large = size >= HUGE_PAGE;
    size_t lead = ALIGNMENT + (large ? next_stagger() : 0);
    void *block = NULL;
    if (size > PTRDIFF_MAX / 2 || posix_memalign(&block, large ? HUGE_PAGE : ALIGNMENT, lead + size))
        return fail(SLC_NO_MEMORY, "cannot allocate %zu bytes of host memory", size);
    if (large) madvise(block, (lead + size) & ~(size_t)(HUGE_PAGE - 1), MADV_HUGEPAGE);
    *address = (char *)block + lead;
    ((header *)*address)[-1].block = block;
    return SLC_OK;
}

static void release(void *address) { free(((header *)address)[-1].block); }

slc_status cpu_buffer_allocate(backend_device *device, size_t size, void **address) {
    (void)device;
    return allocate(size, address);
}

void cpu_buffer_free(backend_device *device, void *address, size_t size) {
    (void)device, (void)size;
    release(address);
}

slc_status cpu_allocate(backend_device *device, slc_memory kind, size_t size, void **pointer) {
    (void)device, (void)kind;
    return allocate(size, pointer);
}

void cpu_free(backend_device *device, slc_memory kind, void *pointer, size_t size) {
    (void)size;
    (void)device, (void)kind;
    release(pointer);
}

/* The kernel's own estimate counts the caches that it would drop, which sysconf's does not. */
slc_status cpu_unused_memory(backend_device *device, size_t *bytes) {
    static const char KEY[] = "MemAvailable:";
    text figures = {0};
    const char *line = text_add_file(&figures, "/proc/meminfo") ? NULL : strstr(text_string(&figures), KEY);
    size_t unused = line ? (size_t)strtoull(line + strlen(KEY), NULL, 10) << 10
                         : (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    text_free(&figures);
    *bytes = unused < device->info.memory ? unused : device->info.memory;
    return SLC_OK;
}
