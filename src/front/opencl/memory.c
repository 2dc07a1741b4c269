/* Making, describing and releasing memory objects. */
#include "front/opencl/storage.h"

typedef void(CL_CALLBACK *end_callback)(cl_mem, void *);

static const cl_mem_flags KERNEL_ACCESS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
static const cl_mem_flags HOST_ACCESS = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
static const cl_mem_flags HOST_POINTER = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/* ---- The end ---- */

static void leave(void *self, slc_status result) {
    (void)result;
    cl_mem memory = self;
    if (atomic_fetch_sub(&memory->parties, 1) != 1) return;
    for (destructor *each = memory->destructors, *next; each; each = next) {
        next = each->next;
        ((end_callback)each->function)(memory, each->data);
        free(each);
    }
    void *owner = memory->parent ? (void *)memory->parent : memory->object.context;
    if (!memory->parent) storage_finish(memory);
    object_free(memory);
    object_drop(owner);
}

/* The lock is not held across the runtime's calls, since a notice may come at once. */
static cl_command_queue user_at(cl_mem root, size_t index) {
    pthread_mutex_lock(&root->object.context->lock);
    cl_command_queue user = index < root->user_count ? root->users[index] : NULL;
    pthread_mutex_unlock(&root->object.context->lock);
    return user;
}

static void wait_for_users(cl_mem memory) {
    cl_command_queue user;
    for (size_t i = 0; (user = user_at(memory->root, i)); i++) {
        slc_event *mark;
        atomic_fetch_add(&memory->parties, 1);
        if (queue_mark(user, &mark) || slc_event_notify(mark, leave, memory))
            leave(memory, slc_queue_wait(user->native));
        slc_release(mark);
    }
}

static void destroy(void *self) {
    cl_mem memory = self;
    mappings_free(memory);
    atomic_store(&memory->parties, 1);
    if (memory->destructors || (!memory->parent && storage_outlives_commands(memory))) wait_for_users(memory);
    if (!memory->parent) storage_release(memory);
    leave(memory, SLC_OK);
}

cl_int clRetainMemObject(cl_mem memory) { return object_retain(__func__, memory, KIND_MEMORY); }
cl_int clReleaseMemObject(cl_mem memory) { return object_release(__func__, memory, KIND_MEMORY); }

cl_int clSetMemObjectDestructorCallback(cl_mem memory, end_callback notify, void *data) {
    cl_int error = object_check(memory, KIND_MEMORY, "memobj");
    if (!error) error = destructors_add(&memory->destructors, (void (*)(void))notify, data);
    return answer(__func__, memory, error);
}

/* ---- Creating ---- */

static bool has_several(cl_mem_flags flags) { return flags & (flags - 1); }

cl_int memory_check_flags(cl_mem_flags flags) {
    if (flags & ~(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER))
        return refuse(CL_INVALID_VALUE, "the flags, 0x%lX, have unknown bits", (unsigned long)flags);
    if (has_several(flags & KERNEL_ACCESS) || has_several(flags & HOST_ACCESS) ||
        (flags & CL_MEM_USE_HOST_PTR && has_several(flags & HOST_POINTER)))
        return refuse(CL_INVALID_VALUE, "some of the flags, 0x%lX, exclude each other", (unsigned long)flags);
    return CL_SUCCESS;
}

cl_int memory_check_request(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                            const void *host) {
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = properties_take(&(property_list){0}, properties, &(cl_properties){0}, CL_INVALID_PROPERTY);
    if (!error) error = memory_check_flags(flags);
    if (error || !host == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))) return error;
    return refuse(CL_INVALID_HOST_PTR,
                  "host_ptr is %s, but the flags have %s CL_MEM_USE_HOST_PTR %s CL_MEM_COPY_HOST_PTR",
                  host ? "given" : "NULL", host ? "neither" : "either", host ? "nor" : "or");
}

static cl_mem create(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size) {
    cl_mem memory = object_create(KIND_MEMORY, sizeof *memory, context, destroy);
    if (!memory) return NULL;
    memory->type = type;
    memory->flags = flags;
    memory->size = size;
    return memory;
}

cl_int memory_create_root(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void *host,
                          cl_mem *made) {
    cl_mem root = create(context, type, flags ? flags : CL_MEM_READ_WRITE, size);
    if (!root) return refuse_no_memory();
    object_hold(context);
    root->root = root;
    cl_int error = storage_initialize(root, host);
    if (error)
        clReleaseMemObject(root);
    else
        *made = root;
    return error;
}

static bool asks_for_more(cl_mem_flags flags, cl_mem_flags allowed) {
    cl_mem_flags kernel = flags & KERNEL_ACCESS, host = flags & HOST_ACCESS & ~(cl_mem_flags)CL_MEM_HOST_NO_ACCESS;
    return (kernel && allowed & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY) & ~kernel) ||
           (host && allowed & HOST_ACCESS & ~host);
}

cl_int memory_create_view(cl_mem parent, cl_mem_object_type type, cl_mem_flags flags, size_t offset, size_t size,
                          cl_mem *made) {
    if (flags & HOST_POINTER) return refuse(CL_INVALID_VALUE, "the flags for a host pointer come from the parent");
    if (asks_for_more(flags, parent->flags))
        return refuse(CL_INVALID_VALUE, "the flags, 0x%lX, allow what the parent's, 0x%lX, do not",
                      (unsigned long)flags, (unsigned long)parent->flags);
    flags |= parent->flags &
             (HOST_POINTER | (flags & KERNEL_ACCESS ? 0 : KERNEL_ACCESS) | (flags & HOST_ACCESS ? 0 : HOST_ACCESS));
    cl_mem view = *made = create(parent->object.context, type, flags, size);
    if (!view) return refuse_no_memory();
    view->parent = object_hold(parent);
    view->root = parent->root;
    view->offset = parent->offset + offset;
    view->host = parent->host ? parent->host + offset : NULL;
    return CL_SUCCESS;
}

static cl_mem create_buffer(const char *call, cl_context context, const cl_mem_properties *properties,
                            cl_mem_flags flags, size_t size, void *host, cl_int *error_out) {
    cl_mem made = NULL;
    cl_int error = memory_check_request(context, properties, flags, host);
    if (!error && (!size || size > device_largest_allocation(context->device)))
        error = refuse(CL_INVALID_BUFFER_SIZE, "size is %zu, but must be from 1 to %zu", size,
                       device_largest_allocation(context->device));
    if (!error) error = memory_create_root(context, CL_MEM_OBJECT_BUFFER, flags, size, host, &made);
    if (!error) made->has_properties = properties;
    return answer_with(call, context, error, error_out, made);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error_out) {
    return create_buffer(__func__, context, NULL, flags, size, host, error_out);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                    size_t size, void *host, cl_int *error_out) {
    return create_buffer(__func__, context, properties, flags, size, host, error_out);
}

static cl_int create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *region, cl_mem *made) {
    if (memory_is_image(buffer) || buffer->parent)
        return refuse(CL_INVALID_MEM_OBJECT, "buffer is an image or a sub-buffer");
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return refuse(CL_INVALID_VALUE, "it needs CL_BUFFER_CREATE_TYPE_REGION and a cl_buffer_region");
    cl_int error = memory_check_flags(flags);
    if (!error) error = memory_check_range(buffer, region->origin, region->size);
    if (error) return error;
    if (!region->size) return refuse(CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    if (region->origin % BASE_ALIGNMENT)
        return refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin is %zu, but must be a multiple of %d",
                      region->origin, BASE_ALIGNMENT);
    return memory_create_view(buffer, CL_MEM_OBJECT_BUFFER, flags, region->origin, region->size, made);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void *region,
                         cl_int *error_out) {
    cl_mem made = NULL;
    cl_int error = object_check(buffer, KIND_MEMORY, "buffer");
    if (!error) error = create_sub_buffer(buffer, flags, type, region, &made);
    return answer_with(__func__, buffer, error, error_out, made);
}

/* ---- Checks and queries ---- */

cl_int memory_check_access(cl_mem memory, host_access access) {
    if (access == HOST_READS && memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return refuse(CL_INVALID_OPERATION, "the memory object's flags do not let the host read it");
    if (access == HOST_WRITES && memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        return refuse(CL_INVALID_OPERATION, "the memory object's flags do not let the host write it");
    return CL_SUCCESS;
}

cl_int memory_check_range(cl_mem memory, size_t offset, size_t size) {
    if (offset <= memory->size && size <= memory->size - offset) return CL_SUCCESS;
    return refuse(CL_INVALID_VALUE, "%zu bytes from offset %zu reach past the end of the buffer (%zu bytes)", size,
                  offset, memory->size);
}

cl_int buffer_check(const command *next, cl_mem buffer, const char *name, host_access access) {
    cl_int error = object_check_in(next->context, buffer, KIND_MEMORY, name);
    if (!error && memory_is_image(buffer)) return refuse(CL_INVALID_MEM_OBJECT, "%s is an image, not a buffer", name);
    return error ? error : memory_check_access(buffer, access);
}

cl_int image_check(const command *next, cl_mem image, const char *name, host_access access) {
    cl_int error = object_check_in(next->context, image, KIND_MEMORY, name);
    if (!error && !memory_is_image(image)) return refuse(CL_INVALID_MEM_OBJECT, "%s is a buffer, not an image", name);
    return error ? error : memory_check_access(image, access);
}

static cl_int describe(cl_mem memory, cl_mem_info name, query to) {
    switch (name) {
    case CL_MEM_TYPE: return GIVE(to, cl_mem_object_type, memory->type);
    case CL_MEM_FLAGS: return GIVE(to, cl_mem_flags, memory->flags);
    case CL_MEM_SIZE: return GIVE(to, size_t, memory->size);
    case CL_MEM_HOST_PTR: return GIVE(to, void *, memory->host);
    case CL_MEM_MAP_COUNT: return GIVE(to, cl_uint, mappings_count(memory));
    case CL_MEM_REFERENCE_COUNT: return GIVE(to, cl_uint, object_references(memory));
    case CL_MEM_CONTEXT: return GIVE(to, cl_context, memory->object.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return GIVE(to, cl_mem, memory->parent);
    case CL_MEM_OFFSET: return GIVE(to, size_t, memory_is_image(memory) ? 0 : memory->offset);
    case CL_MEM_USES_SVM_POINTER: return GIVE(to, cl_bool, memory->host && storage_shared_room(memory->host));
    case CL_MEM_PROPERTIES: return give(to, &(cl_properties){0}, memory->has_properties ? sizeof(cl_properties) : 0);
    default: return refuse_query(name);
    }
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(memory, KIND_MEMORY, "memobj");
    return answer(__func__, memory, error ? error : describe(memory, name, (query){size, value, size_out}));
}
