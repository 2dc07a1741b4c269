/* The features of the language, from the files in language/. Each KERNEL there is found and run, and each value that it
 * PUTs is compared. A kernel's name chooses its range: see range_for. */
#include "differential/compare.h"

enum { ITEMS = 128, MAX_PUTS = 96, INPUTS = 4096, SLOTS = ITEMS * MAX_PUTS * 2 /* a line and a value */ };

/* NVIDIA's driver has no variadic macros, so only preprocessor.cl uses them.
 * a, b and c are random ints of the work-item's own, and `in` has INPUTS more. `scratch` is zeroed global memory. */
static const char PREAMBLE[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define KERNEL(name) kernel void name(global const int *in, global long *out, int first, global int *scratch)\n"
    "#define ID(d) (get_global_id(d) - get_global_offset(d))\n"
    "#define BEGIN const int item = ID(0) + get_global_size(0) * (ID(1) + get_global_size(1) * ID(2)); \\\n"
    "    int a = in[3 * item], b = in[3 * item + 1], c = in[3 * item + 2]; out += first + item * %d\n"
    "#define PUT(x) (out[0] = __LINE__, out[1] = (long)(x), out += 2)\n"
    "#line 1\n";

static bool ends_with(const char *name, const char *end) {
    return strlen(name) >= strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

static slc_range range_for(const char *name) {
    if (ends_with(name, "_2d")) return (slc_range){2, {16, 8, 1}, {8, 4, 1}, {3, 5, 0}, {0}};
    if (ends_with(name, "_3d")) return (slc_range){3, {8, 4, 4}, {4, 2, 2}, {0, 1, 7}, {0}};
    if (ends_with(name, "_odd_groups")) return slc_in_groups(slc_range1(111), 37, 1, 1);
    if (ends_with(name, "_ungrouped")) return slc_range1(ITEMS - 1);
    return slc_in_groups(slc_range1(ITEMS), 64, 1, 1);
}

typedef struct launch {
    const char *file, *kernel;
    size_t index;
} launch;

/* Names each line that differs once, until the two take different paths. */
static const char *puts_differ(const void *part, const outcome *ours, const outcome *theirs) {
    const launch *of = part;
    const int64_t *found = (const int64_t *)ours->bytes + of->index * SLOTS;
    const int64_t *expected = (const int64_t *)theirs->bytes + of->index * SLOTS;
    const char *message = NULL;
    bool named[1024] = {0};
    size_t puts = 0;
    for (size_t i = 0; i < SLOTS; i += 2) {
        size_t line = (uint64_t)expected[i] < COUNT_OF(named) ? expected[i] : 0;
        puts += line > 0;
        if (found[i] == expected[i] && (named[line] || found[i + 1] == expected[i + 1])) continue;
        named[line] = true;
        message = test_format("%s\n  %s:%zu: in %s, put %zu of work-item %zu is %lld from line %d, not %lld",
                              message ? message : "", of->file, line, of->kernel, i / 2 % MAX_PUTS, i / 2 / MAX_PUTS,
                              (long long)found[i + 1], (int)found[i], (long long)expected[i + 1]);
        if (found[i] != expected[i]) return message;
    }
    return puts ? message : test_format("%s in %s puts nothing", of->kernel, of->file);
}

static const char *text_differs(const void *file, const outcome *ours, const outcome *theirs) {
    if (strcmp(ours->printed, theirs->printed) == 0) return NULL;
    return test_format("%s prints\n%sand not\n%s", (const char *)file, ours->printed, theirs->printed);
}

static job *job_from(const char *name, const char *flags) {
    char *path = test_format("%s/tests/differential/language/%s", SOURCE_ROOT, name);
    return job_create(path, test_format("%s%s", test_format(PREAMBLE, 2 * MAX_PUTS), test_read_file(path, NULL)),
                      flags);
}

static void compare_file(const char *name, const char *flags) {
    uint32_t input, output, scratch;
    uint64_t random = test_seed();
    job *work = job_from(name, flags);
    int32_t *values = job_buffer(work, INPUTS * sizeof *values, &input);
    for (size_t i = 0; i < INPUTS; i++) values[i] = (int32_t)job_random(&random);
    memset(job_buffer(work, INPUTS * sizeof *values, &scratch), 0, INPUTS * sizeof *values);
    output = scratch + 1;
    const char *start = strstr(work->source, "\nSUB_KERNEL(") ? "\nSUB_KERNEL(" : "\nKERNEL(";
    for (const char *at = work->source; (at = strstr(at, start));) {
        at += strlen(start);
        char *kernel = test_format("%.*s", (int)strcspn(at, ")"), at);
        job_launch(work, kernel, range_for(kernel),
                   JOB_ARGS(job_read(input), job_write(output), job_int(work->step_count * SLOTS), job_write(scratch)));
    }
    job_buffer(work, work->step_count * SLOTS * sizeof(int64_t), &output);
    comparison *results = compare_job(work, output);
    for (size_t k = 0; k < work->step_count; k++)
        compare_part(results, puts_differ, &(launch){name, work->steps[k].kernel, k});
    compare_part(results, text_differs, name);
    require_no_differences();
}

DEVICE_TEST(the_preprocessor_agrees) { compare_file("preprocessor.cl", "-D GIVEN=7 -DBARE -DTWICE(x)=((x)*2)"); }
DEVICE_TEST(scalar_expressions_agree) { compare_file("scalars.cl", ""); }
DEVICE_TEST(control_flow_agrees) { compare_file("control.cl", ""); }
DEVICE_TEST(aggregates_and_pointers_agree) { compare_file("aggregates.cl", ""); }
DEVICE_TEST(vectors_agree) { compare_file("vectors.cl", ""); }
DEVICE_TEST(barriers_and_ranges_agree) { compare_file("barriers.cl", ""); }
DEVICE_TEST(atomics_and_copies_agree) { compare_file("memory.cl", ""); }
DEVICE_TEST(group_functions_agree) {
    test_time_limit(240); /* NVIDIA's driver and PoCL 5 take most of a minute between them */
    compare_file("groups.cl", "");
}
DEVICE_TEST(clangs_extensions_agree) {
    need_intels_driver("clang's extensions");
    compare_file("extensions.cl", "-cl-std=CL3.0");
}
DEVICE_TEST(generic_pointers_and_variables_agree) {
    need_intels_driver("OpenCL C 2.0");
    compare_file("generic.cl", "-cl-std=CL3.0");
}
DEVICE_TEST(sub_groups_agree) {
    need_intels_driver("sub-groups");
    test_time_limit(240);
    const char *device = getenv("SLUICE_TEST_DEVICE");
    int widest = !device || !strncmp(device, "cpu", 3) ? 64 : 32;
    for (int size = whole_run ? widest : 8; size >= 4; size /= 4)
        compare_file("sub_groups.cl", test_format("-cl-std=CL3.0 -DSIZE=%d", size));
}
DEVICE_TEST(printf_agrees) { compare_file("printf.cl", ""); }

/* The bytes are random, so a member that either side lays out differently reads another value. */
DEVICE_TEST(values_of_every_size_arrive) {
    enum { MIXED = 80, PACKED = 7, CHOICE = 8 };
    static const size_t SIZES[] = {1, 2, MIXED, 4, PACKED, 16, 8, CHOICE, 128};
    uint32_t output;
    uint64_t random = 0, bytes[JOB_MAX_VALUE / 8];
    job *work = job_from("arguments.cl", "");
    job_buffer(work, SLOTS * sizeof(int64_t), &output);
    job_arg args[1 + COUNT_OF(SIZES)] = {job_write(output)};
    for (size_t k = 0; k < COUNT_OF(SIZES); k++) {
        for (size_t i = 0; i < COUNT_OF(bytes); i++) bytes[i] = job_random(&random);
        args[1 + k] = job_value(bytes, SIZES[k]);
    }
    job_launch(work, "arguments", slc_range1(4), args, COUNT_OF(args));
    compare_part(compare_job(work, output), puts_differ, &(launch){"arguments.cl", "arguments", 0});
    require_no_differences();
}
