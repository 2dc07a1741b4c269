#include "core/api/reducers.h"

#include "core/api/program.h"

#include <math.h>

/* ---- Functions ---- */

#define SUM(a, b) ((a) + (b))
#define LEAST(a, b) ((b) < (a) ? (b) : (a))
#define MOST(a, b) ((b) > (a) ? (b) : (a))

enum { STRIDE = 128 /* bytes */, STREAMS = 4 };

/* Separate running results let the compiler use vectors without changing any order. A stretch is read as a few streams
 * side by side, since a core fetches more from memory that way than along one. */
#define DEFINE_REDUCER(name, type, COMBINE, identity)                                                                  \
    static type name##_stretch(const type *from, size_t count) {                                                       \
        enum { LANES = STRIDE / sizeof(type) };                                                                        \
        type lanes[LANES], result = (identity);                                                                        \
        size_t each = count / STREAMS / LANES * LANES, done = STREAMS * each;                                          \
        for (size_t item = 0; item < LANES; item++) lanes[item] = (identity);                                          \
        for (size_t at = 0; at < each; at += LANES)                                                                    \
            for (size_t stream = 0; stream < STREAMS; stream++) {                                                      \
                const type *next = from + stream * each + at;                                                          \
                _Pragma("GCC unroll 8") for (size_t item = 0; item < LANES; item++) lanes[item] =                      \
                    COMBINE(lanes[item], next[item]);                                                                  \
            }                                                                                                          \
        for (size_t item = 0; done && item < LANES; item++) result = COMBINE(result, lanes[item]);                     \
        for (; done < count; done++) result = COMBINE(result, from[done]);                                             \
        return result;                                                                                                 \
    }                                                                                                                  \
    static int name(const slc_call *call) {                                                                            \
        size_t count = *(const uint64_t *)call->args[2], stretch = *(const uint64_t *)call->args[3];                   \
        for (size_t part = call->begin[0], first = part * stretch; part < call->end[0]; part++, first += stretch)      \
            ((type *)call->args[1])[part] =                                                                            \
                count ? name##_stretch((const type *)call->args[0] + first, LEAST(stretch, count - first))             \
                      : (identity);                                                                                    \
        return 0;                                                                                                      \
    }

#define DEFINE_EXTREMES(suffix, type, lowest, highest)                                                                 \
    DEFINE_REDUCER(min_##suffix, type, LEAST, highest)                                                                 \
    DEFINE_REDUCER(max_##suffix, type, MOST, lowest)

/* Signed sums wrap, as unsigned ones do. */
DEFINE_REDUCER(sum_u32, uint32_t, SUM, 0)
DEFINE_REDUCER(sum_u64, uint64_t, SUM, 0)
DEFINE_REDUCER(sum_f32, float, SUM, 0)
DEFINE_REDUCER(sum_f64, double, SUM, 0)
DEFINE_EXTREMES(i32, int32_t, INT32_MIN, INT32_MAX)
DEFINE_EXTREMES(u32, uint32_t, 0, UINT32_MAX)
DEFINE_EXTREMES(i64, int64_t, INT64_MIN, INT64_MAX)
DEFINE_EXTREMES(u64, uint64_t, 0, UINT64_MAX)
DEFINE_EXTREMES(f32, float, -INFINITY, INFINITY)
DEFINE_EXTREMES(f64, double, -INFINITY, INFINITY)

static const struct {
    slc_function *functions[SLC_MAX];
    const char *name, *sum_name, *lowest, *highest; /* in OpenCL C */
} TYPES[] = {
    [SLC_I32] = {{sum_u32, min_i32, max_i32}, "int", "uint", "INT_MIN", "INT_MAX"},
    [SLC_U32] = {{sum_u32, min_u32, max_u32}, "uint", "uint", "0", "UINT_MAX"},
    [SLC_I64] = {{sum_u64, min_i64, max_i64}, "long", "ulong", "LONG_MIN", "LONG_MAX"},
    [SLC_U64] = {{sum_u64, min_u64, max_u64}, "ulong", "ulong", "0", "ULONG_MAX"},
    [SLC_F32] = {{sum_f32, min_f32, max_f32}, "float", "float", "-INFINITY", "INFINITY"},
    [SLC_F64] = {{sum_f64, min_f64, max_f64}, "double", "double", "-INFINITY", "INFINITY"},
};

/* ---- OpenCL C ---- */

/* A round's loads all come before their uses, which is what fills a GPU's memory system. */
static const char KERNEL[] =
    "kernel void reduce(global const T *from, global T *to, ulong count, ulong stretch) {\n"
    "    uint width = get_local_size(0);\n"
    "    ulong first = get_group_id(0) * stretch, end = min(first + stretch, count);\n"
    "    ulong at = first + get_local_id(0);\n"
    "    T result = IDENTITY, loaded[LOADS];\n"
    "    for (; at + (LOADS - 1) * width < end; at += LOADS * width) {\n"
    "        for (uint i = 0; i < LOADS; i++) loaded[i] = from[at + i * width];\n"
    "        for (uint i = 0; i < LOADS; i++) result = COMBINE(result, loaded[i]);\n"
    "    }\n"
    "    if (at < end) {\n"
    "        for (uint i = 0; i < LOADS; i++) loaded[i] = at + i * width < end ? from[at + i * width] : IDENTITY;\n"
    "        for (uint i = 0; i < LOADS; i++) result = COMBINE(result, loaded[i]);\n"
    "    }\n"
    "    result = COMBINE_GROUP(result);\n"
    "    if (get_local_id(0) == 0) to[get_group_id(0)] = result;\n"
    "}\n";

static void add_source(slc_operation kind, slc_type type, text *source) {
    const struct {
        const char *combine, *name, *identity;
    } forms[] = {[SLC_SUM] = {"a + b", "add", "0"},
                 [SLC_MIN] = {"b < a ? b : a", "min", TYPES[type].highest},
                 [SLC_MAX] = {"b > a ? b : a", "max", TYPES[type].lowest}};
    text_format(source,
                "#define T %s\n#define LOADS %d\n#define IDENTITY ((T)(%s))\n#define COMBINE(a, b) (%s)\n"
                "#define COMBINE_GROUP work_group_reduce_%s\n%s",
                kind == SLC_SUM ? TYPES[type].sum_name : TYPES[type].name, REDUCER_LOADS, forms[kind].identity,
                forms[kind].combine, forms[kind].name, KERNEL);
}

/* ---- The context's kernels ---- */

static slc_status make_kernel(slc_context *context, bool is_function, slc_operation kind, slc_type type,
                              slc_kernel **made) {
    if (is_function) return kernel_create(context, TYPES[type].functions[kind - SLC_SUM], NULL, "reduce", made);
    text source = {0};
    add_source(kind, type, &source);
    slc_status status = source.failed ? fail_no_memory() : kernel_create(context, NULL, source.data, "reduce", made);
    text_free(&source);
    return status;
}

slc_status reducer_for(slc_device *device, slc_operation kind, slc_type type, slc_kernel **found) {
    slc_context *context = device->handle.context;
    bool is_function = device->table->pool;
    _Atomic(slc_kernel *) *slot = &context->reducers.kernels[is_function][kind - SLC_SUM][type - SLC_I32];
    *found = atomic_load_explicit(slot, memory_order_acquire);
    if (*found) return SLC_OK;
    slc_kernel *made;
    slc_status status = make_kernel(context, is_function, kind, type, &made);
    if (status) return status;
    if (!atomic_compare_exchange_strong(slot, found, made)) return slc_release(made);
    kernel_give_to_context(made);
    *found = made;
    return SLC_OK;
}

void reducers_free(reducers *made) {
    for (size_t form = 0; form < 2; form++)
        for (size_t kind = 0; kind < SLC_MAX; kind++)
            for (size_t type = 0; type < SLC_F64; type++) kernel_free_with_context(made->kernels[form][kind][type]);
}
