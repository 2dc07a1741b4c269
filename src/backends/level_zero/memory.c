/* Device, host and shared memory. */
#include "backends/level_zero/device.h"

enum { ALIGNMENT = 256 };

slc_status zero_allocate(backend_device *device, slc_memory kind, size_t size, void **pointer) {
    zero_device *owner = zero_device_of(device);
    if (size > owner->properties.maxMemAllocSize)
        return fail(SLC_NO_MEMORY, "%zu bytes are more than one allocation on %s can hold, which is %llu", size,
                    device->info.name, (unsigned long long)owner->properties.maxMemAllocSize);
    ze_context_handle_t context = owner->context->handle;
    ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    if (kind == SLC_HOST_MEMORY) return ZE(zeMemAllocHost, context, &on_host, size, ALIGNMENT, pointer);
    if (kind == SLC_SHARED_MEMORY) {
        if (!owner->has_shared_memory) return fail(SLC_UNSUPPORTED, "%s has no shared memory", device->info.name);
        return ZE(zeMemAllocShared, context, &on_device, &on_host, size, ALIGNMENT, owner->handle, pointer);
    }
    slc_status status = ZE(zeMemAllocDevice, context, &on_device, size, ALIGNMENT, owner->handle, pointer);
    if (status) return status;
    /* Drivers overcommit. Left alone, a shortage would fail a submission, when it is too late to evict. */
    status = ZE(zeContextMakeMemoryResident, context, owner->handle, *pointer, size);
    if (status != SLC_NO_MEMORY) return SLC_OK; /* not every driver can be asked */
    ZE_CALL(zeMemFree, context, *pointer);
    return status;
}

void zero_free(backend_device *device, slc_memory kind, void *pointer, size_t size) {
    (void)size;
    (void)kind;
    zero_context *context = zero_device_of(device)->context;
    atomic_fetch_add_explicit(&context->frees, 1, memory_order_relaxed);
    ZE_CALL(zeMemFree, context->handle, pointer);
}

/* An integrated device's buffers are host memory, which both sides use in place. */
slc_status zero_buffer_allocate(backend_device *device, size_t size, void **address) {
    return zero_allocate(device, device->sharing == MEMORY_OWN ? SLC_DEVICE_MEMORY : SLC_HOST_MEMORY, size, address);
}

void zero_buffer_free(backend_device *device, void *address, size_t size) {
    zero_free(device, SLC_DEVICE_MEMORY, address, size);
}

slc_status zero_classify(backend_device *device, const void *pointer, address_kind *kind) {
    ze_memory_allocation_properties_t found = {.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    slc_status status =
        pointer ? ZE(zeMemGetAllocProperties, zero_device_of(device)->context->handle, pointer, &found, NULL) : SLC_OK;
    *kind = found.type == ZE_MEMORY_TYPE_UNKNOWN ? ADDRESS_PAGEABLE
            : found.type == ZE_MEMORY_TYPE_HOST  ? ADDRESS_PINNED
                                                 : ADDRESS_DEVICE;
    return status;
}
