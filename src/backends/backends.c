/* The one place that names the back ends. Each one's CMakeLists.txt defines its SLUICE_HAS_ macro. */
#include "backends/backend.h"

extern const backend cuda_backend, hip_backend, level_zero_backend, opencl_backend, cpu_backend;

const backend_entry backends[BACKEND_COUNT] = {
#ifdef SLUICE_HAS_CUDA
    {"cuda", &cuda_backend, NULL},
#else
    {"cuda", NULL, "this build lacks it: cuda.h and nvrtc.h, of CUDA 12.4 or later, were not found"},
#endif
#ifdef SLUICE_HAS_HIP
    {"hip", &hip_backend, NULL},
#else
    {"hip", NULL, "this build lacks it: the HIP headers were not found"},
#endif
#ifdef SLUICE_HAS_LEVEL_ZERO
    {"level_zero", &level_zero_backend, NULL},
#else
    {"level_zero", NULL, "this build lacks it: ze_api.h was not found"},
#endif
#ifdef SLUICE_HAS_OPENCL
    {"opencl", &opencl_backend, NULL},
#else
    {"opencl", NULL, "this build lacks it: CL/cl.h was not found"},
#endif
#ifdef SLUICE_HAS_CPU
    {"cpu", &cpu_backend, NULL},
#else
    {"cpu", NULL, "this build lacks it"},
#endif
};
