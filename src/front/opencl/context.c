/* The calls on contexts. */
#include "front/opencl/context.h"

typedef void(CL_CALLBACK *error_callback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *end_callback)(cl_context, void *);

static void destroy(void *self) {
    cl_context context = self;
    for (destructor *each = context->destructors, *next; each; each = next) {
        next = each->next;
        ((end_callback)each->function)(context, each->data);
        free(each);
    }
    pthread_mutex_destroy(&context->lock);
    object_free(context);
}

/* `platform` is left alone unless one is named. */
static cl_int take_properties(property_list *list, const cl_context_properties *given, cl_platform_id *platform) {
    static const cl_properties known[] = {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, 0};
    cl_int error = properties_take(list, given, known, CL_INVALID_PROPERTY);
    if (error) return error;
    if (properties_find(list, CL_CONTEXT_INTEROP_USER_SYNC, CL_FALSE) > CL_TRUE)
        return refuse(CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC must be CL_TRUE or CL_FALSE");
    cl_properties named = properties_find(list, CL_CONTEXT_PLATFORM, (uintptr_t)*platform);
    memcpy(platform, &named, sizeof *platform);
    return object_check(*platform, KIND_PLATFORM, "CL_CONTEXT_PLATFORM");
}

static cl_int create(cl_device_id device, const property_list *properties, error_callback notify, void *data,
                     cl_context *made) {
    if (data && !notify) return refuse(CL_INVALID_VALUE, "user_data is given, but pfn_notify is NULL");
    cl_context context = *made = object_create(KIND_CONTEXT, sizeof *context, NULL, destroy);
    if (!context) return refuse_no_memory();
    context->object.context = context;
    context->device = device;
    context->properties = *properties;
    context->notify = notify;
    context->notify_data = data;
    pthread_mutex_init(&context->lock, NULL);
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                           error_callback notify, void *data, cl_int *error_out) {
    cl_context made = NULL;
    property_list list;
    cl_int error = devices && count ? object_check(*devices, KIND_DEVICE, "the device") : CL_INVALID_VALUE;
    cl_platform_id platform = error ? NULL : (*devices)->platform;
    if (!error) error = take_properties(&list, properties, &platform);
    for (cl_uint i = 0; !error && i < count; i++)
        if (devices[i] != platform->device) error = CL_INVALID_DEVICE;
    if (!error) error = create(*devices, &list, notify, data, &made);
    return answer_with(__func__, NULL, error, error_out, made);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type, error_callback notify,
                                   void *data, cl_int *error_out) {
    cl_context made = NULL;
    property_list list;
    cl_platform_id platform = platform_default(type);
    cl_int error = take_properties(&list, properties, &platform);
    if (!error) error = device_check_type(type);
    if (!error && data && !notify) error = CL_INVALID_VALUE;
    if (!error && !device_has_type(platform->device, type)) error = CL_DEVICE_NOT_FOUND;
    if (!error) error = create(platform->device, &list, notify, data, &made);
    return answer_with(__func__, NULL, error, error_out, made);
}

cl_int clRetainContext(cl_context context) { return object_retain(__func__, context, KIND_CONTEXT); }
cl_int clReleaseContext(cl_context context) { return object_release(__func__, context, KIND_CONTEXT); }

static cl_int describe(cl_context context, cl_context_info name, query to) {
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return GIVE(to, cl_uint, object_references(context));
    case CL_CONTEXT_NUM_DEVICES: return GIVE(to, cl_uint, 1);
    case CL_CONTEXT_DEVICES: return GIVE(to, cl_device_id, context->device);
    case CL_CONTEXT_PROPERTIES: return give(to, context->properties.items, context->properties.size);
    default: return refuse_query(name);
    }
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    return answer(__func__, context, error ? error : describe(context, name, (query){size, value, size_out}));
}

cl_int clSetContextDestructorCallback(cl_context context, end_callback notify, void *data) {
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = destructors_add(&context->destructors, (void (*)(void))notify, data);
    return answer(__func__, context, error);
}

cl_int context_check_devices(cl_context context, cl_uint count, const cl_device_id *devices) {
    if (!count != !devices)
        return refuse(CL_INVALID_VALUE, "num_devices is %u, but the list is %s", count, devices ? "given" : "NULL");
    for (cl_uint i = 0; i < count; i++)
        if (devices[i] != context->device) return refuse(CL_INVALID_DEVICE, "device %u is not the context's", i);
    return CL_SUCCESS;
}

cl_int context_note_result(cl_context context, slc_status status) {
    if (status) atomic_store_explicit(&context->has_failed, true, memory_order_relaxed);
    return translate(status);
}
