/* The calls on events. The runtime knows only whether a command has ended, so until then its status is CL_SUBMITTED. */
#include "front/opencl/storage.h"

typedef void(CL_CALLBACK *event_callback)(cl_event, cl_int, void *);

static void destroy(void *self) {
    cl_event event = self;
    cl_command_queue queue = event->queue;
    if (event->first) slc_release(event->first);
    slc_release(event->last);
    object_free(event);
    object_drop(queue);
}

cl_event event_create(cl_command_queue queue, cl_command_type type) {
    cl_event event = object_create(KIND_EVENT, sizeof *event, queue->object.context, destroy);
    if (!event) return NULL;
    event->queue = object_hold(queue);
    event->type = type;
    atomic_init(&event->status, CL_SUBMITTED);
    return event;
}

cl_int clRetainEvent(cl_event event) { return object_retain(__func__, event, KIND_EVENT); }
cl_int clReleaseEvent(cl_event event) { return object_release(__func__, event, KIND_EVENT); }

/* ---- Status ---- */

/* Takes what a wait or a query gave for a command that has ended. A user event has its status already. */
static cl_int settle(cl_event event, slc_status result) {
    cl_int status = context_note_result(event->object.context, result);
    if (!event->queue) return atomic_load(&event->status);
    if (result != SLC_DEADLOCK) atomic_store(&event->status, status);
    return status;
}

static cl_int status_of(cl_event event) {
    cl_int status = atomic_load(&event->status);
    if (status <= CL_COMPLETE || !event->queue) return status;
    bool has_ended;
    slc_status result = slc_event_query(event->last, &has_ended);
    return has_ended ? settle(event, result) : CL_SUBMITTED;
}

static cl_int wait_for_all(cl_uint count, const cl_event *events) {
    if (!count || !events) return refuse(CL_INVALID_VALUE, "the list of events is empty");
    cl_int error = object_check(*events, KIND_EVENT, "the first event");
    for (cl_uint i = 1; !error && i < count; i++)
        error = object_check_in((*events)->object.context, events[i], KIND_EVENT, "an event");
    if (error) return error;
    /* The last is most likely the latest, and then the others' batches are not cut. */
    for (cl_uint i = count; i--;)
        if (atomic_load(&events[i]->status) != CL_COMPLETE && settle(events[i], slc_event_wait(events[i]->last)))
            error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return error;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    return answer(__func__, count && events ? *events : NULL, wait_for_all(count, events));
}

static cl_int describe(cl_event event, cl_event_info name, query to) {
    switch (name) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return GIVE(to, cl_int, status_of(event));
    case CL_EVENT_COMMAND_QUEUE: return GIVE(to, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT: return GIVE(to, cl_context, event->object.context);
    case CL_EVENT_COMMAND_TYPE: return GIVE(to, cl_command_type, event->type);
    case CL_EVENT_REFERENCE_COUNT: return GIVE(to, cl_uint, object_references(event));
    default: return refuse_query(name);
    }
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(event, KIND_EVENT, "event");
    return answer(__func__, event, error ? error : describe(event, name, (query){size, value, size_out}));
}

static cl_int describe_times(cl_event event, cl_profiling_info name, query to) {
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE) return refuse_query(name);
    if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE))
        return refuse(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not of a queue with CL_QUEUE_PROFILING_ENABLE");
    if (status_of(event) != CL_COMPLETE) return refuse(CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");
    slc_times times;
    bool is_of_first = event->first && name <= CL_PROFILING_COMMAND_START;
    cl_int error = translate(slc_event_times(is_of_first ? event->first : event->last, &times));
    if (error) return error;
    if (name < CL_PROFILING_COMMAND_START) return GIVE(to, cl_ulong, times.submitted);
    return GIVE(to, cl_ulong, name == CL_PROFILING_COMMAND_START ? times.started : times.ended);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(event, KIND_EVENT, "event");
    return answer(__func__, event, error ? error : describe_times(event, name, (query){size, value, size_out}));
}

/* ---- Callbacks ---- */

typedef struct callback {
    cl_event event; /* held */
    cl_int wanted;
    event_callback function;
    void *data;
} callback;

static void call_back(void *data, slc_status result) {
    callback *due = data;
    if (!result) atomic_store(&due->event->status, CL_COMPLETE);
    due->function(due->event, result ? status_of(due->event) : due->wanted, due->data);
    object_drop(due->event);
    free(due);
}

static cl_int add_callback(cl_event event, cl_int wanted, event_callback function, void *data) {
    if (!function) return refuse(CL_INVALID_VALUE, "pfn_notify is NULL");
    if (wanted < CL_COMPLETE || wanted > CL_SUBMITTED)
        return refuse(CL_INVALID_VALUE, "the status is %d, but must be CL_SUBMITTED, CL_RUNNING or CL_COMPLETE",
                      wanted);
    if (wanted == CL_SUBMITTED) {
        cl_int status = atomic_load(&event->status);
        function(event, status < 0 ? status : wanted, data);
        return CL_SUCCESS;
    }
    callback *added = malloc(sizeof *added);
    if (!added) return refuse_no_memory();
    *added = (callback){object_hold(event), wanted, function, data};
    slc_status status = slc_event_notify(event->last, call_back, added);
    if (!status) return CL_SUCCESS;
    object_drop(event);
    free(added);
    return translate(status);
}

cl_int clSetEventCallback(cl_event event, cl_int wanted, event_callback function, void *data) {
    cl_int error = object_check(event, KIND_EVENT, "event");
    return answer(__func__, event, error ? error : add_callback(event, wanted, function, data));
}

/* ---- User events ---- */

/* Gives false if it has a status already. */
static bool end_user_event(cl_event event, cl_int status) {
    object_hold(event); /* a thread that sees the status may release it */
    bool was_open = atomic_compare_exchange_strong(&event->status, &(cl_int){CL_SUBMITTED}, status);
    if (was_open) slc_event_finish(event->last, status);
    if (was_open) storage_count_user_event(event->object.context, false);
    object_drop(event);
    return was_open;
}

static void destroy_user_event(void *self) {
    cl_event event = self;
    cl_context context = event->object.context;
    bool was_open = atomic_load(&event->status) == CL_SUBMITTED;
    slc_release(event->last); /* which cancels the commands that still wait for it */
    if (was_open) storage_count_user_event(context, false);
    object_free(event);
    object_drop(context);
}

static cl_int create_user_event(cl_context context, cl_event *made) {
    slc_event *native;
    cl_int error = translate(slc_event_create(runtime, &native));
    if (error) return error;
    cl_event event = *made = object_create(KIND_EVENT, sizeof *event, context, destroy_user_event);
    if (!event) {
        slc_event_finish(native, 0);
        slc_release(native);
        return refuse_no_memory();
    }
    object_hold(context);
    event->last = native;
    event->type = CL_COMMAND_USER;
    atomic_init(&event->status, CL_SUBMITTED);
    storage_count_user_event(context, true);
    return CL_SUCCESS;
}

cl_event clCreateUserEvent(cl_context context, cl_int *error_out) {
    cl_event made = NULL;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = create_user_event(context, &made);
    return answer_with(__func__, context, error, error_out, made);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
    cl_int error = object_check(event, KIND_EVENT, "event");
    if (!error && event->queue) error = refuse(CL_INVALID_EVENT, "the event is a command's, not a user event");
    if (!error && status > CL_COMPLETE)
        error = refuse(CL_INVALID_VALUE, "the status is %d, but must be CL_COMPLETE or negative", status);
    if (!error && !end_user_event(event, status))
        error = refuse(CL_INVALID_OPERATION, "the event's status has been set already");
    return answer(__func__, event, error);
}
