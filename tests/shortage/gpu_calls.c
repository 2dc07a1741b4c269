/* What the functions of CUDA and HIP do, for driver_calls.c. The two share their errors' numbers. */
#include "driver_calls.h"

enum { OUT_OF_MEMORY = 2, UNKNOWN = 999 };

#define OBJECT(kind, makers, freers)                                                                                   \
    {makers, CALL_MAKES, .object = (kind)}, { freers, CALL_FREES, .object = (kind) }

static const call_rule RULES[] = {
    {"cuGetProcAddress*", CALL_FINDS, .object_at = 1},
    {"@(cu|hip)@(Init|DriverGetVersion|GetErrorName|ThreadExchangeStreamCaptureMode)", .role = CALL_CANNOT_FAIL},
    {"@(cuCtx[GS]etCurrent|hip[GS]etDevice)", CALL_DOES, .outlasts = true},
    OBJECT("primary context", "cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease"),
    OBJECT("memory", "@(cuMemAlloc*|cuMemHostAlloc|hip?(Host)Malloc*)", "@(cuMemFree*|hip?(Host)Free)"),
    OBJECT("memory pool", "cuMemPoolCreate", "cuMemPoolDestroy"),
    OBJECT("module", "@(cu|hip)ModuleLoad*", "@(cu|hip)ModuleUnload"),
    OBJECT("stream", "@(cu|hip)StreamCreate*", "@(cu|hip)StreamDestroy"),
    OBJECT("event", "@(cu|hip)EventCreate*", "@(cu|hip)EventDestroy"),
    OBJECT("graph", "@(cu|hip)GraphCreate", "@(cu|hip)GraphDestroy"),
    OBJECT("executable graph", "@(cu|hip)GraphInstantiate*", "@(cu|hip)GraphExecDestroy"),
    /* A real failure ends the capture too, and cannot be had on demand. */
    {"@(cu|hip)StreamEndCapture", CALL_MAKES, .object = "graph", .is_spared = true},
    {"@(cu|hip)*@(Query|Synchronize)", .role = CALL_WAITS},
    {"@(cu|hip)[[:upper:]]*", .role = CALL_DOES}, /* which leaves hipRTC out */
    {0}};

const driver_rules gpu_call_rules = {"@(cuda|hip)", RULES, OUT_OF_MEMORY, UNKNOWN,
                                     "*@(CUDA_ERROR_@(OUT_OF_MEMORY|UNKNOWN)|hipError@(OutOfMemory|Unknown))*"};
