/* The calls on queues, and the commands that only order others. */
#include "front/opencl/command.h"
#include "front/opencl/storage.h"

static void destroy(void *self) {
    cl_command_queue queue = self;
    cl_context context = queue->object.context;
    storage_forget_queue(queue);
    slc_release(queue->native);
    object_free(queue);
    object_drop(context);
}

static cl_int check_flags(cl_command_queue_properties flags) {
    cl_bitfield on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    if (flags & ~(on_device | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE))
        return refuse(CL_INVALID_VALUE, "the properties, 0x%lX, have unknown bits", (unsigned long)flags);
    if (!(flags & on_device)) return CL_SUCCESS;
    bool is_well_formed = flags & CL_QUEUE_ON_DEVICE && flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return refuse(is_well_formed ? CL_INVALID_QUEUE_PROPERTIES : CL_INVALID_VALUE, "there are no queues on the device");
}

static cl_int create(cl_context context, cl_device_id device, const cl_queue_properties *properties,
                     cl_command_queue_properties flags, cl_command_queue *made) {
    static const cl_properties known[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, 0};
    property_list list;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = context_check_devices(context, 1, &device);
    if (!error) error = properties_take(&list, properties, known, CL_INVALID_VALUE);
    if (!error) error = check_flags(flags = properties_find(&list, CL_QUEUE_PROPERTIES, flags));
    if (!error && properties_find(&list, CL_QUEUE_SIZE, 0))
        error = refuse(CL_INVALID_VALUE, "CL_QUEUE_SIZE is for queues on the device");
    if (error) return error;

    slc_queue *native;
    uint32_t native_flags = SLC_BATCH_EVENTS | (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? 0 : SLC_IN_ORDER) |
                            (flags & CL_QUEUE_PROFILING_ENABLE ? SLC_PROFILING : 0);
    error = translate(slc_queue_create(device->native, native_flags, &native));
    if (error) return error;
    cl_command_queue queue = *made = object_create(KIND_QUEUE, sizeof *queue, context, destroy);
    if (!queue) {
        slc_release(native);
        return refuse_no_memory();
    }
    object_hold(context);
    queue->native = native;
    queue->flags = flags;
    queue->properties = list;
    return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                                      cl_int *error_out) {
    cl_command_queue made = NULL;
    cl_int error = create(context, device, NULL, flags, &made);
    return answer_with(__func__, context, error, error_out, made);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties, cl_int *error_out) {
    cl_command_queue made = NULL;
    cl_int error = create(context, device, properties, 0, &made);
    return answer_with(__func__, context, error, error_out, made);
}

cl_int clRetainCommandQueue(cl_command_queue queue) { return object_retain(__func__, queue, KIND_QUEUE); }
cl_int clReleaseCommandQueue(cl_command_queue queue) { return object_release(__func__, queue, KIND_QUEUE); }

static cl_int describe(cl_command_queue queue, cl_command_queue_info name, query to) {
    switch (name) {
    case CL_QUEUE_CONTEXT: return GIVE(to, cl_context, queue->object.context);
    case CL_QUEUE_DEVICE: return GIVE(to, cl_device_id, queue->object.context->device);
    case CL_QUEUE_REFERENCE_COUNT: return GIVE(to, cl_uint, object_references(queue));
    case CL_QUEUE_PROPERTIES: return GIVE(to, cl_command_queue_properties, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY: return give(to, queue->properties.items, queue->properties.size);
    case CL_QUEUE_DEVICE_DEFAULT: return GIVE(to, cl_command_queue, NULL);
    case CL_QUEUE_SIZE: return refuse(CL_INVALID_COMMAND_QUEUE, "CL_QUEUE_SIZE is for queues on the device");
    default: return refuse_query(name);
    }
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size, void *value,
                             size_t *size_out) {
    cl_int error = object_check(queue, KIND_QUEUE, "command_queue");
    return answer(__func__, queue, error ? error : describe(queue, name, (query){size, value, size_out}));
}

/* The runtime starts every command without being asked. To send a batch off here would only cut it short. */
cl_int clFlush(cl_command_queue queue) { return object_check(queue, KIND_QUEUE, "command_queue"); }

/* Commands that the program itself cancelled, through a user event, say so in their own events. */
cl_int clFinish(cl_command_queue queue) {
    cl_int error = object_check(queue, KIND_QUEUE, "command_queue");
    if (!error) error = context_note_result(queue->object.context, slc_queue_wait(queue->native));
    return answer(__func__, queue, error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? CL_SUCCESS : error);
}

/* ---- Markers and barriers ---- */

cl_int submit_barrier(command *next, bool has_wait_list) {
    bool is_marker = next->type == CL_COMMAND_MARKER;
    if (next->is_in_order || (is_marker && has_wait_list)) return CL_SUCCESS; /* command_end does all that is needed */
    next->options.flags = is_marker ? SLC_MARKER : 0;
    return translate(slc_barrier(next->target, command_options(next)));
}

static cl_int enqueue_barrier(const char *call, cl_command_queue queue, cl_command_type type, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, type, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(call, &next, error ? error : submit_barrier(&next, wait_count));
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAIT_PARAMETERS) {
    return enqueue_barrier(__func__, queue, CL_COMMAND_MARKER, WAIT_ARGUMENTS);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, WAIT_PARAMETERS) {
    return enqueue_barrier(__func__, queue, CL_COMMAND_BARRIER, WAIT_ARGUMENTS);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event) {
    if (!event && object_is(queue, KIND_QUEUE))
        return answer(__func__, queue, refuse(CL_INVALID_VALUE, "event is NULL"));
    return enqueue_barrier(__func__, queue, CL_COMMAND_MARKER, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
    return enqueue_barrier(__func__, queue, CL_COMMAND_BARRIER, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
    if ((!count || !events) && object_is(queue, KIND_QUEUE))
        return answer(__func__, queue, refuse(CL_INVALID_VALUE, "the list of events is empty"));
    cl_int error = enqueue_barrier(__func__, queue, CL_COMMAND_BARRIER, count, events, NULL);
    return error == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : error;
}
