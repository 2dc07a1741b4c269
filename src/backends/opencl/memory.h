/* Memory on an OpenCL device. A cl_mem has no address, so each is given a made-up one, which no real pointer can
 * equal and to which offsets may be added. The caller's pointers are shared virtual memory (SVM) where the device has
 * it. Either kind leads back to a cl_mem and an offset, so that copies and fills need know only those. */
#ifndef SLUICE_BACKENDS_OPENCL_MEMORY_H
#define SLUICE_BACKENDS_OPENCL_MEMORY_H

#include "backends/backend.h"
#include "backends/opencl/api.h"
#include "base/vector.h"

typedef struct opencl_device opencl_device;

enum { OPENCL_SLOT_PAGES = 1024 };

typedef VECTOR(cl_mem) opencl_objects;

typedef struct opencl_memory {
    pthread_mutex_t lock; /* over all of this. A live slot does not change, and is read without it. */
    struct opencl_slot *pages[OPENCL_SLOT_PAGES];
    uint32_t slot_count, first_free; /* the second counts from 1, and 0 is none */
    uint64_t slots_made;
    size_t allocated; /* bytes of the device's own */

    struct opencl_svm *svm; /* in order of address */
    size_t svm_count, svm_capacity;
    uint64_t svm_changes;
    opencl_objects used_parts; /* that no fence has taken yet */
    /* Of SVM, and of either kind. Relaxed: an address's next owner comes by it through `lock`. */
    _Atomic uint64_t svm_frees, frees;
} opencl_memory;

typedef struct opencl_place {
    cl_mem object; /* NULL for plain host memory */
    size_t offset, object_size;
    char *host; /* the same byte in host memory, where the object is an alias or there is none */
    /* A driver may give a new object the handle of a freed one, and we its address. This tells them apart. */
    uint64_t serial;
} opencl_place;

static inline bool opencl_is_made_up(const void *address) { return (uintptr_t)address >> 63; }

/* Takes no lock and does not look for SVM, which kernels take as it is. */
slc_status opencl_locate_argument(opencl_device *device, const void *address, opencl_place *place);
slc_status opencl_locate(opencl_device *device, const void *address, opencl_place *place);
/* An object that starts at `place`, for code that takes no offset. The caller releases it, unless it is place->object.
 */
slc_status opencl_object_at(opencl_device *device, const opencl_place *place, size_t size, cl_mem *object);
slc_status opencl_object_create(opencl_device *device, cl_mem_flags flags, size_t size, void *host, cl_mem *object);
/* Tells the driver that the kernel may reach any SVM, as it must be told of what no argument names. `declared` is the
 * kernel's note of what it was last told, and starts at zero. */
slc_status opencl_declare_svm(opencl_device *device, cl_kernel kernel, uint64_t *declared);
/* For a sub-buffer whose command has been enqueued. The next fence takes it, and releases it once passed. Otherwise the
 * driver's own thread would free it as the command ends, and PoCL 7 crashes if that meets an enqueue on its parent. */
void opencl_release_later(opencl_device *device, cl_mem part);
opencl_objects opencl_take_used_parts(opencl_device *device);
void opencl_release_all(opencl_device *device, opencl_objects *objects);
void opencl_memory_close(opencl_device *device);

slc_status opencl_buffer_allocate(backend_device *base, size_t size, void **address);
slc_status opencl_buffer_alias(backend_device *base, void *host, size_t size, void **address);
void opencl_buffer_free(backend_device *base, void *address, size_t size);
slc_status opencl_allocate(backend_device *base, slc_memory kind, size_t size, void **pointer);
void opencl_free(backend_device *base, slc_memory kind, void *pointer, size_t size);
slc_status opencl_classify(backend_device *base, const void *pointer, address_kind *kind);

#endif
