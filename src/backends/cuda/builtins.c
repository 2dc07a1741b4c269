#include "backends/cuda/builtins.h"

#include "backends/cuda/module.h"

#include <string.h>

enum { WARP = 32, GROUP = 256, WIDEST = 16, GROUPS_A_UNIT = 32 };

const char gpu_builtins_source[] =
    "typedef unsigned long long u64;\n"
    "struct __attribute__((aligned(16))) Wide { u64 low, high; };\n"
    "struct Copy { u64 to, from, row_units, rows, to_pitch, from_pitch, flag; unsigned flag_value, unit; };\n"
    "struct Fill {\n"
    "    union { unsigned char bytes[512]; unsigned words[128]; u64 longs[64]; };\n"
    "    u64 to, size;\n"
    "    unsigned head, period, unit, padding;\n"
    "};\n"
    "#define FIRST ((u64)blockIdx.x * blockDim.x + threadIdx.x)\n"
    "#define EACH(i, count) for (u64 i = FIRST; i < (count); i += (u64)gridDim.x * blockDim.x)\n"
    "static __device__ void follow() {\n"
    "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900\n"
    "    asm volatile(\"griddepcontrol.launch_dependents;\");\n"
    "    asm volatile(\"griddepcontrol.wait;\" ::: \"memory\");\n"
    "#endif\n"
    "}\n"
    "template <class T> static __device__ void move(const Copy &c) {\n"
    "    if (c.rows == 1) {\n"
    "        EACH(i, c.row_units) ((T *)c.to)[i] = ((const T *)c.from)[i];\n"
    "        return;\n"
    "    }\n"
    "    EACH(i, c.row_units * c.rows) {\n"
    "        u64 row = i / c.row_units, at = i - row * c.row_units;\n"
    "        ((T *)(c.to + row * c.to_pitch))[at] = ((const T *)(c.from + row * c.from_pitch))[at];\n"
    "    }\n"
    "}\n"
    "extern \"C\" __global__ void sluice_copy(const Copy c) {\n"
    "    follow();\n"
    "    if (c.unit == 16) move<Wide>(c);\n"
    "    else if (c.unit == 8) move<u64>(c);\n"
    "    else if (c.unit == 4) move<unsigned>(c);\n"
    "    else move<unsigned char>(c);\n"
    "    if (!c.flag) return;\n"
    "    __syncthreads();\n"
    "    if (threadIdx.x) return;\n"
    "    __threadfence_system();\n"
    "    *(volatile unsigned *)c.flag = c.flag_value;\n"
    "}\n"
    "extern \"C\" __global__ void sluice_tag(const Copy c) {\n"
    "    follow();\n"
    "    u64 word = threadIdx.x < c.row_units ? ((const unsigned *)c.from)[threadIdx.x] : 0;\n"
    "    ((volatile u64 *)c.flag)[threadIdx.x] = word << 32 | 1;\n"
    "}\n"
    "extern \"C\" __global__ void sluice_stamp(const Copy c) {\n"
    "    follow();\n"
    "    u64 now = 0;\n"
    "#ifdef __CUDA_ARCH__\n"
    "    asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(now) :: \"memory\");\n"
    "#endif\n"
    "    *(u64 *)c.to = now;\n"
    "}\n"
    "extern \"C\" __global__ void sluice_fill(const Fill f) {\n"
    "    follow();\n"
    "    unsigned char *body = (unsigned char *)f.to + f.head;\n"
    "    u64 units = (f.size - f.head) / f.unit, tail = units * f.unit;\n"
    "    unsigned period = f.period / f.unit;\n"
    "    EACH(i, units) {\n"
    "        unsigned at = period == 1 ? 0 : i % period;\n"
    "        if (f.unit == 16) ((Wide *)body)[i] = Wide{f.longs[2 * at], f.longs[2 * at + 1]};\n"
    "        else if (f.unit == 4) ((unsigned *)body)[i] = f.words[at];\n"
    "        else body[i] = f.bytes[at];\n"
    "    }\n"
    "    if (FIRST < f.head) ((unsigned char *)f.to)[FIRST] = f.bytes[f.period - f.head + FIRST];\n"
    "    if (tail + FIRST < f.size - f.head) body[tail + FIRST] = f.bytes[(tail + FIRST) % f.period];\n"
    "}\n";

slc_status gpu_builtins_load(gpu_device *device) {
    static const char *const symbols[BUILTIN_COUNT] = {"sluice_copy", "sluice_fill", "sluice_tag", "sluice_stamp"};
    slc_status status = SLC_OK;
    if (!device->builtin_module) {
        gpu_image image;
        status =
            gpu_load_source(device, &(gpu_compilation){.source = gpu_builtins_source}, &image, &device->builtin_module);
        text_free(&image.bytes);
    }
    for (int i = 0; !status && i < BUILTIN_COUNT; i++)
        status =
            gpu_check(device, device->driver->function(device->builtin_module, symbols[i], 0, &device->builtins[i]),
                      "load a kernel");
    return status;
}

static gpu_launch launch_over(const gpu_device *device, gpu_builtin builtin, size_t units, builtin_space *space) {
    size_t groups = units / GROUP + (units % GROUP || !units), most = (size_t)device->properties.units * GROUPS_A_UNIT;
    space->argument = space;
    return (gpu_launch){.function = device->builtins[builtin].handle,
                        .grid = {(uint32_t)(groups < most ? groups : most), 1, 1},
                        .group = {units <= WARP ? WARP : GROUP, 1, 1},
                        .arguments = &space->argument};
}

gpu_launch gpu_builtin_copy(const gpu_device *device, const gpu_box *box, gpu_flag *flag, uint32_t value,
                            builtin_space *space) {
    uint64_t bits = (uintptr_t)box->to | (uintptr_t)box->from | box->row_size | WIDEST;
    if (box->rows > 1) bits |= box->to_pitch | box->from_pitch;
    uint32_t unit = bits % 4 ? 1 : (uint32_t)(bits & -bits);
    space->copy = (__typeof__(space->copy)){(uintptr_t)box->to,
                                            (uintptr_t)box->from,
                                            box->row_size / unit,
                                            box->rows,
                                            box->to_pitch,
                                            box->from_pitch,
                                            (uintptr_t)flag,
                                            value,
                                            unit};
    gpu_launch launch = launch_over(device, BUILTIN_COPY, space->copy.row_units * box->rows, space);
    if (flag && launch.grid[0] > 1) {
        launch.grid[0] = 1;
        launch.group[0] = (uint32_t)device->builtins[BUILTIN_COPY].max_group_size;
    }
    return launch;
}

gpu_launch gpu_builtin_tag(const gpu_device *device, const gpu_box *box, gpu_flag *flags, builtin_space *space) {
    space->copy = (__typeof__(space->copy)){
        .from = (uintptr_t)box->from, .row_units = box->row_size / 4, .flag = (uintptr_t)flags};
    gpu_launch launch = launch_over(device, BUILTIN_TAG, 1, space);
    launch.group[0] = gpu_tag_count(box);
    return launch;
}

gpu_launch gpu_builtin_stamp(const gpu_device *device, uint64_t *to, builtin_space *space) {
    space->copy = (__typeof__(space->copy)){.to = (uintptr_t)to};
    gpu_launch launch = launch_over(device, BUILTIN_STAMP, 1, space);
    launch.group[0] = 1;
    return launch;
}

gpu_launch gpu_builtin_fill(const gpu_device *device, void *to, size_t size, const unsigned char *pattern,
                            size_t pattern_size, builtin_space *space) {
    /* The widest store for which the table holds a whole number of both stores and patterns. */
    size_t unit = WIDEST, period;
    for (;; unit /= 4) {
        for (period = pattern_size; period % unit;) period += pattern_size;
        if (period <= PATTERN_LIMIT || unit == 1) break;
    }
    size_t head = -(uintptr_t)to % unit;
    if (head > size) head = size;
    space->fill = (__typeof__(space->fill)){
        .to = (uintptr_t)to, .size = size, .head = (uint32_t)head, .period = (uint32_t)period, .unit = (uint32_t)unit};
    for (size_t i = 0; i < period; i++) space->fill.table[i] = pattern[(head + i) % pattern_size];
    return launch_over(device, BUILTIN_FILL, size / unit, space);
}

gpu_result gpu_copy_by_engine(gpu_device *device, void *stream, const gpu_box *box) {
    size_t max_pitch = (size_t)device->properties.max_pitch;
    if (box->to_pitch <= max_pitch && box->from_pitch <= max_pitch) return device->driver->copy(stream, box);
    gpu_result result = GPU_OK;
    for (size_t i = 0; !result && i < box->rows; i++) {
        gpu_box row = {
            (char *)box->to + i * box->to_pitch, (const char *)box->from + i * box->from_pitch, box->row_size, 1, 0, 0};
        result = device->driver->copy(stream, &row);
    }
    return result;
}

gpu_result gpu_copy_known(gpu_device *device, void *stream, const gpu_box *box, address_kind to, address_kind from,
                          bool dependent) {
    if (!gpu_kernel_copies(box, to, from) || !gpu_reaches(device, box->to) || !gpu_reaches(device, box->from))
        return gpu_copy_by_engine(device, stream, box);
    builtin_space space;
    gpu_launch launch = gpu_builtin_copy(device, box, NULL, 0, &space);
    return device->driver->launch(stream, &launch, dependent);
}
