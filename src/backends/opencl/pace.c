#include "backends/opencl/pace.h"

#include "backends/opencl/lane.h"
#include "base/threads.h"

#include <limits.h>

enum {
    STRIDE = 64,       /* commands, at least */
    NAP = 5000000,     /* ns, in case a driver never calls back */
    SHORT_NAP = 100000 /* in case it does so before the event's status has changed */
};

/* Of any lane: a callback may come after its lane is gone. Only a reason to ask the driver again. */
static _Atomic uint32_t strides_ended;

void opencl_strides_mark(opencl_strides *of, opencl_device *device, cl_event fence) {
    if (of->since < STRIDE || OPENCL_TRY(device, RetainEvent, fence)) return;
    if (of->older) OPENCL_RELEASE(device, ReleaseEvent, of->older);
    *of = (opencl_strides){.older = of->newer, .newer = fence};
}

void opencl_strides_free(opencl_strides *of, opencl_device *device) {
    if (of->older) OPENCL_RELEASE(device, ReleaseEvent, of->older);
    if (of->newer) OPENCL_RELEASE(device, ReleaseEvent, of->newer);
}

static void CL_CALLBACK note_end(cl_event event, cl_int state, void *data) {
    (void)event, (void)state, (void)data;
    atomic_fetch_add(&strides_ended, 1);
    word_wake(&strides_ended, INT_MAX);
}

/* A failure is left for the core's own poll to report. */
static bool is_running(opencl_device *device, cl_event event) {
    cl_int state;
    return !OPENCL_TRY(device, GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) &&
           state > CL_COMPLETE;
}

/* Not by clWaitForEvents, in which Intel's driver has the caller run later commands too, until the queue is dry. */
void opencl_pace(backend_lane *lane) {
    opencl_device *device = lane->device;
    cl_event awaited = lane->strides.older;
    uint32_t seen = atomic_load(&strides_ended);
    if (!awaited || !is_running(device, awaited)) return;
    if (OPENCL_TRY(device, SetEventCallback, awaited, CL_COMPLETE, note_end, NULL)) return;
    uint64_t nap = NAP;
    do {
        word_wait(&strides_ended, seen, clock_now() + nap);
        uint32_t now = atomic_load(&strides_ended);
        nap = now == seen ? NAP : SHORT_NAP;
        seen = now;
    } while (is_running(device, awaited));
}
