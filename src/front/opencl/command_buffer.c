/* Making, finalizing, enqueuing and describing command buffers. */
#include "front/opencl/command_buffer.h"

#include "front/opencl/storage.h"

enum { INFO_QUEUES = 0x1294, INFO_QUEUE_COUNT, INFO_REFERENCES, INFO_STATE, INFO_PROPERTIES, INFO_CONTEXT };
enum { STATE_RECORDING, STATE_EXECUTABLE, STATE_FINALIZED };
enum { COMMAND_BUFFER_TYPE = 0x12A8 };

static void stop_recording(command_buffer *buffer) {
    slc_release(buffer->graph);
    slc_release(buffer->recorder);
    buffer->graph = NULL;
    buffer->recorder = NULL;
}

static void destroy(void *self) {
    command_buffer *buffer = self;
    cl_command_queue queue = buffer->queue;
    stop_recording(buffer);
    slc_release(buffer->plan);
    for (size_t i = 0; i < buffer->node_count; i++) slc_release(buffer->nodes[i]);
    free((void *)buffer->nodes);
    mutable_launches_free(buffer->launches);
    holdings_drop(&buffer->memory);
    holdings_drop(&buffer->kernels);
    pthread_mutex_destroy(&buffer->lock);
    object_free(buffer);
    object_drop(queue);
}

static cl_int start_recording(command_buffer *buffer) {
    slc_device *device = buffer->object.context->device->native;
    slc_status status =
        slc_queue_create(device, queue_is_in_order(buffer->queue) ? SLC_IN_ORDER : 0, &buffer->recorder);
    if (!status) status = slc_graph_create(device, &buffer->graph);
    return translate(status ? status : slc_graph_record(buffer->graph, buffer->recorder));
}

static cl_int create(cl_uint count, const cl_command_queue *queues, const cl_properties *properties,
                     command_buffer **made) {
    static const cl_properties known[] = {BUFFER_FLAGS, BUFFER_ASSERTS, 0};
    property_list list;
    if (count != 1 || !queues) return refuse(CL_INVALID_VALUE, "a command buffer has exactly one queue");
    cl_int error = object_check(*queues, KIND_QUEUE, "the queue");
    if (!error) error = properties_take(&list, properties, known, CL_INVALID_VALUE);
    if (error) return error;
    if (properties_find(&list, BUFFER_FLAGS, 0) > (SIMULTANEOUS_USE | MUTABLE) ||
        properties_find(&list, BUFFER_ASSERTS, 0) > NO_MORE_GROUPS)
        return refuse(CL_INVALID_VALUE, "the flags or the assertions have unknown bits");
    command_buffer *buffer = object_create(KIND_COMMAND_BUFFER, sizeof *buffer, (*queues)->object.context, destroy);
    if (!buffer) return refuse_no_memory();
    buffer->queue = object_hold(*queues);
    buffer->properties = list;
    pthread_mutex_init(&buffer->lock, NULL);
    error = start_recording(buffer);
    if (error)
        object_release(NULL, buffer, KIND_COMMAND_BUFFER);
    else
        *made = buffer;
    return error;
}

static command_buffer *create_buffer(cl_uint count, const cl_command_queue *queues, const cl_properties *properties,
                                     cl_int *error_out) {
    command_buffer *made = NULL;
    cl_int error = create(count, queues, properties, &made);
    return answer_with("clCreateCommandBufferKHR", count && queues ? *queues : NULL, error, error_out, made);
}

static cl_int retain(command_buffer *buffer) {
    return object_retain("clRetainCommandBufferKHR", buffer, KIND_COMMAND_BUFFER);
}

static cl_int release(command_buffer *buffer) {
    return object_release("clReleaseCommandBufferKHR", buffer, KIND_COMMAND_BUFFER);
}

/* ---- Recording ---- */

static cl_int refuse_finalized(void) { return refuse(CL_INVALID_OPERATION, "the command buffer has been finalized"); }

static cl_int take_sync_points(command *next, const command_buffer *buffer, cl_uint count, const cl_uint *list) {
    if (!count != !list)
        return refuse(INVALID_SYNC_POINTS, "there are %u sync points, but their list is %s", count,
                      list ? "given" : "NULL");
    slc_event **after = command_make_list(next, count);
    if (!after) return refuse_no_memory();
    for (cl_uint i = 0; i < count; i++) {
        if (!list[i] || list[i] > buffer->node_count)
            return refuse(INVALID_SYNC_POINTS, "%u is no sync point of this command buffer", list[i]);
        after[next->options.after_count++] = buffer->nodes[list[i] - 1];
    }
    return CL_SUCCESS;
}

static bool make_room(command_buffer *buffer) {
    if (buffer->node_count < buffer->node_room) return true;
    size_t room = 2 * buffer->node_room + 16;
    slc_event **nodes = realloc((void *)buffer->nodes, room * sizeof *nodes);
    if (nodes) buffer->nodes = nodes, buffer->node_room = room;
    return nodes != NULL;
}

cl_int record_begin(command *next, command_buffer *buffer, cl_command_queue queue, cl_command_type type,
                    cl_uint sync_count, const cl_uint *sync_list) {
    memset(next, 0, offsetof(command, short_list));
    cl_int error = object_check(buffer, KIND_COMMAND_BUFFER, "command_buffer");
    if (error) return error;
    if (queue) return refuse(CL_INVALID_COMMAND_QUEUE, "command_queue must be NULL");
    command_begin(next, buffer->queue, type, CL_FALSE, 0, NULL, NULL);
    pthread_mutex_lock(&buffer->lock);
    next->target = buffer->recorder;
    next->memory = &buffer->memory;
    next->options.event = &next->last;
    if (!buffer->recorder) return refuse_finalized();
    return make_room(buffer) ? take_sync_points(next, buffer, sync_count, sync_list) : refuse_no_memory();
}

cl_int record_end(const char *call, command *next, command_buffer *buffer, cl_uint *sync_point, cl_int error) {
    if (!error && !next->has_parts) error = submit_nothing(next);
    if (!error) {
        slc_retain(buffer->nodes[buffer->node_count++] = next->last);
        if (sync_point) *sync_point = (cl_uint)buffer->node_count;
    }
    if (!next->queue) return answer(call, buffer, error);
    pthread_mutex_unlock(&buffer->lock);
    return command_end(call, next, error);
}

static cl_int finalize(command_buffer *buffer) {
    cl_int error = object_check(buffer, KIND_COMMAND_BUFFER, "command_buffer");
    if (!error) {
        pthread_mutex_lock(&buffer->lock);
        error = buffer->plan ? refuse_finalized() : translate(slc_graph_finalize(buffer->graph, NULL, &buffer->plan));
        if (!error) stop_recording(buffer);
        pthread_mutex_unlock(&buffer->lock);
    }
    return answer("clFinalizeCommandBufferKHR", buffer, error);
}

/* ---- Enqueuing ---- */

static cl_int choose_queue(const command_buffer *buffer, cl_uint count, const cl_command_queue *queues,
                           cl_command_queue *chosen) {
    cl_int error = object_check(buffer, KIND_COMMAND_BUFFER, "command_buffer");
    if (error) return error;
    if (count != (queues != NULL)) return refuse(CL_INVALID_VALUE, "it takes one queue or none");
    *chosen = queues ? *queues : buffer->queue;
    return object_check_in(buffer->object.context, *chosen, KIND_QUEUE, "the queue");
}

/* A plan that timed its nodes could not run as a single path. So parts on either side of it take the times. */
static cl_int submit_replay(command *next, command_buffer *buffer) {
    if (!buffer->plan) return refuse(CL_INVALID_OPERATION, "the command buffer has not been finalized");
    if (buffer->unset_count) return refuse(CL_INVALID_OPERATION, "some arguments of its kernels have not been set");
    bool is_timed = next->event && next->queue->flags & CL_QUEUE_PROFILING_ENABLE;
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; !error && next->queue != buffer->queue && i < buffer->memory.count; i++)
        error = storage_use(buffer->memory.items[i], next, &(char *){NULL});
    if (!error && is_timed) error = submit_nothing(next);
    if (!error) error = translate(slc_replay(next->target, buffer->plan, command_options(next)));
    return error || !is_timed ? error : submit_nothing(next);
}

static cl_int enqueue(cl_uint count, const cl_command_queue *queues, command_buffer *buffer, WAIT_PARAMETERS) {
    const char *call = "clEnqueueCommandBufferKHR";
    cl_command_queue queue;
    cl_int error = choose_queue(buffer, count, queues, &queue);
    if (error) return answer(call, buffer, error);
    command next;
    error = command_begin(&next, queue, COMMAND_BUFFER_TYPE, CL_FALSE, WAIT_ARGUMENTS);
    pthread_mutex_lock(&buffer->lock);
    if (!error) error = submit_replay(&next, buffer);
    pthread_mutex_unlock(&buffer->lock);
    return command_end(call, &next, error);
}

/* ---- Queries ---- */

static cl_int describe(command_buffer *buffer, cl_uint name, query to) {
    pthread_mutex_lock(&buffer->lock);
    cl_uint state = !buffer->plan ? STATE_RECORDING : buffer->unset_count ? STATE_FINALIZED : STATE_EXECUTABLE;
    pthread_mutex_unlock(&buffer->lock);
    switch (name) {
    case INFO_QUEUES: return GIVE(to, cl_command_queue, buffer->queue);
    case INFO_QUEUE_COUNT: return GIVE(to, cl_uint, 1);
    case INFO_REFERENCES: return GIVE(to, cl_uint, object_references(buffer));
    case INFO_STATE: return GIVE(to, cl_uint, state);
    case INFO_PROPERTIES: return give(to, buffer->properties.items, buffer->properties.size);
    case INFO_CONTEXT: return GIVE(to, cl_context, buffer->object.context);
    default: return refuse_query(name);
    }
}

static cl_int get_info(command_buffer *buffer, cl_uint name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(buffer, KIND_COMMAND_BUFFER, "command_buffer");
    if (!error) error = describe(buffer, name, (query){size, value, size_out});
    return answer("clGetCommandBufferInfoKHR", buffer, error);
}

const named_function command_buffer_functions[] = {{"clCreateCommandBufferKHR", create_buffer},
                                                   {"clRetainCommandBufferKHR", retain},
                                                   {"clReleaseCommandBufferKHR", release},
                                                   {"clFinalizeCommandBufferKHR", finalize},
                                                   {"clEnqueueCommandBufferKHR", enqueue},
                                                   {"clGetCommandBufferInfoKHR", get_info},
                                                   {0}};
