/* The library's version, and the words for statuses. */
#include <sluice.h>

const char *slc_version(void) {
    _Static_assert(SLC_VERSION == 200, "the string below follows SLC_VERSION");
    return "0.2.0";
}

const char *slc_status_name(slc_status status) {
#define NAME(status)                                                                                                   \
    case status: return #status
    switch (status) {
        NAME(SLC_OK);
        NAME(SLC_INVALID);
        NAME(SLC_UNSUPPORTED);
        NAME(SLC_NO_DEVICE);
        NAME(SLC_NO_MEMORY);
        NAME(SLC_LIMIT);
        NAME(SLC_IO_FAILED);
        NAME(SLC_BUILD_FAILED);
        NAME(SLC_TASK_FAILED);
        NAME(SLC_DEVICE_FAILED);
        NAME(SLC_SKIPPED);
        NAME(SLC_DEADLOCK);
    }
#undef NAME
    return "an unknown status";
}
