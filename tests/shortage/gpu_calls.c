/* What the functions of CUDA and HIP do, for driver_calls.c. The two share their errors' numbers. */
#include "driver_calls.h"

enum { OUT_OF_MEMORY = 2, UNKNOWN = 999 };

#define OBJECT(kind, makers, freers)                                                                                   \
    {makers, CALL_MAKES, .object = (kind)}, { freers, CALL_FREES, .object = (kind) }

static const call_rule CUDA[] = {{"cuGetProcAddress*", CALL_FINDS, .object_at = 1},
                                 {"cu@(Init|DriverGetVersion|GetErrorName)", .role = CALL_BYSTANDS},
                                 {"cuCtx[GS]etCurrent", CALL_DOES, .outlasts = true},
                                 OBJECT("primary context", "cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease"),
                                 OBJECT("memory", "cuMem@(Alloc*|HostAlloc)", "cuMemFree*"),
                                 OBJECT("memory pool", "cuMemPoolCreate", "cuMemPoolDestroy"),
                                 OBJECT("module", "cuModuleLoad*", "cuModuleUnload"),
                                 OBJECT("stream", "cuStreamCreate*", "cuStreamDestroy"),
                                 OBJECT("event", "cuEventCreate", "cuEventDestroy"),
                                 OBJECT("graph", "cuGraphCreate", "cuGraphDestroy"),
                                 OBJECT("executable graph", "cuGraphInstantiate*", "cuGraphExecDestroy"),
                                 /* A real failure ends the capture too, and cannot be had on demand. */
                                 {"cuStreamEndCapture", CALL_MAKES, .object = "graph", .is_spared = true},
                                 {"cu*@(Query|Synchronize)", .role = CALL_WAITS},
                                 {"cu[A-Z]*", .role = CALL_DOES},
                                 {0}};

static const call_rule HIP[] = {{"hip@(Init|GetErrorName|rtc*)", .role = CALL_BYSTANDS},
                                {"hip[GS]etDevice", CALL_DOES, .outlasts = true},
                                OBJECT("memory", "hip?(Host)Malloc*", "hip?(Host)Free"),
                                OBJECT("module", "hipModuleLoad*", "hipModuleUnload"),
                                OBJECT("stream", "hipStreamCreate*", "hipStreamDestroy"),
                                OBJECT("event", "hipEventCreate*", "hipEventDestroy"),
                                OBJECT("graph", "hipGraphCreate", "hipGraphDestroy"),
                                OBJECT("executable graph", "hipGraphInstantiate", "hipGraphExecDestroy"),
                                {"hipStreamEndCapture", CALL_MAKES, .object = "graph", .is_spared = true},
                                {"hip*@(Query|Synchronize)", .role = CALL_WAITS},
                                {"hip[A-Z]*", .role = CALL_DOES},
                                {0}};

const driver_rules cuda_rules = {"cuda", CUDA, OUT_OF_MEMORY, UNKNOWN, "*CUDA_ERROR_@(OUT_OF_MEMORY|UNKNOWN)*"};
/* Forwarded to CUDA, it has CUDA's names. */
const driver_rules hip_rules = {"hip", HIP, OUT_OF_MEMORY, UNKNOWN,
                                "*@(hipError@(OutOfMemory|Unknown)|CUDA_ERROR_@(OUT_OF_MEMORY|UNKNOWN))*"};
