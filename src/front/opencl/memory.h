/* Memory objects. OpenCL states every order itself, so their bytes are plain pointers to the runtime. A sub-buffer, or
 * an image made from a buffer, is an offset into the object that owns the bytes: its *root*. */
#ifndef SLUICE_FRONT_OPENCL_MEMORY_H
#define SLUICE_FRONT_OPENCL_MEMORY_H

#include "front/opencl/command.h"

typedef struct mapping mapping;

/* What has used a root's bytes. Only one that is USAGE_LAUNCHES at its release was a temporary. */
typedef enum usage {
    USAGE_NONE,
    USAGE_FIRST_LAUNCH, /* which is being submitted. Nothing says that another use meanwhile will come after it. */
    USAGE_LAUNCHES,
    USAGE_OTHER
} usage;

struct _cl_mem { /* NOLINT(bugprone-reserved-identifier): Khronos's headers name these structs */
    object object;
    cl_mem_object_type type;
    cl_mem_flags flags;
    cl_mem parent, root; /* the first is held, or NULL */
    size_t offset, size; /* in the root */
    char *host;          /* with CL_MEM_USE_HOST_PTR, the program's own bytes */
    bool has_properties;
    _Atomic(destructor *) destructors;
    _Atomic size_t parties; /* once it is released: the queues that its end waits for, and one more */
    mapping *mappings;      /* the context's lock's; the latest first */

    /* An image's. The pitches are those of a box: an array's layers are the side after its images' own. */
    slc_image layout;
    size_t row_pitch, slice_pitch;

    _Atomic usage usage; /* a root's. Relaxed: the object's last release follows every use. */

    /* A root's: see storage.h. The context's lock owns these. */
    _Atomic(cl_command_queue) latest_user; /* released once `address` is set, and may be used on that queue */
    char *address;
    size_t capacity;         /* zero if `address` is the program's */
    char *mirror;            /* what mappings show, if the host cannot reach `address` and there is no `host` */
    cl_command_queue *users; /* held */
    size_t user_count;
    bool is_reused; /* earlier commands of the first user may still be using the bytes */
};

static inline bool memory_is_image(cl_mem memory) { return memory->type != CL_MEM_OBJECT_BUFFER; }

static inline bool image_has_slices(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

/* What the host does to an object in a command. */
typedef enum host_access { HOST_NONE, HOST_READS, HOST_WRITES } host_access;

/* Check a command's buffer or image. */
cl_int buffer_check(const command *next, cl_mem buffer, const char *name, host_access access);
cl_int image_check(const command *next, cl_mem image, const char *name, host_access access);
cl_int memory_check_access(cl_mem memory, host_access access);
cl_int memory_check_range(cl_mem memory, size_t offset, size_t size);
/* Where a region of an image starts in it, and its extent as a box. */
cl_int image_check_region(cl_mem image, const size_t *origin, const size_t *region, size_t *offset, size_t extent[3]);

/* ---- Creating ---- */

cl_int memory_check_flags(cl_mem_flags flags);
/* The context, the properties, the flags and whether they agree with `host`. */
cl_int memory_check_request(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                            const void *host);
cl_int memory_create_root(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void *host,
                          cl_mem *made);
/* Checks the flags against the parent's, and inherits those that are left out. */
cl_int memory_create_view(cl_mem parent, cl_mem_object_type type, cl_mem_flags flags, size_t offset, size_t size,
                          cl_mem *made);

/* ---- Mappings ---- */

cl_int mapping_check_flags(cl_map_flags flags);
cl_uint mappings_count(cl_mem memory);
void mappings_free(cl_mem memory);

/* ---- Commands that command buffers have too ---- */

cl_int copy_buffer(command *next, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size);
cl_int copy_buffer_rect(command *next, cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                        const size_t *region, box from_pitches, box to_pitches);
cl_int fill_buffer(command *next, cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset, size_t size);
cl_int copy_image(command *next, cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                  const size_t *region);
/* In the direction that the command's type says. */
cl_int copy_image_and_buffer(command *next, cl_mem image, cl_mem buffer, const size_t *origin, const size_t *region,
                             size_t offset);
cl_int fill_image(command *next, cl_mem image, const void *color, const size_t *origin, const size_t *region);

cl_int copy_pointers(command *next, void *to, const void *from, size_t size);
cl_int fill_pointer(command *next, void *to, const void *pattern, size_t pattern_size, size_t size);

/* Converts a color of clEnqueueFillImage. */
void pixel_from_color(const slc_image *layout, const void *color, unsigned char pixel[16]);

#endif
