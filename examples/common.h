/* What the example programs share: their command lines, clocks and reports. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <sluice.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Ends the program if a call of the library fails. */
#define MUST(call) must(call, __FILE__, __LINE__)
static inline void must(slc_status status, const char *file, int line) {
    if (!status) return;
    fprintf(stderr, "%s:%d: %s\n", strrchr(file, '/') ? strrchr(file, '/') + 1 : file, line, slc_last_error());
    exit(1);
}

/* Returns from a function if a call fails. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        slc_status failure = (call);                                                                                   \
        if (failure) return failure;                                                                                   \
    } while (0)

/* Optional: a kernel's first launch would build it, but that would count in the time of a loop. */
static inline slc_status build_all(slc_context *context, slc_device *device, slc_source source,
                                   const char *const *names, slc_kernel **const *kernels, size_t count) {
    slc_program *program;
    TRY(slc_program_create(context, &source, 1, &program));
    slc_status status = SLC_OK;
    for (size_t i = 0; i < count && !status; i++) {
        status = slc_program_kernel(program, names[i], kernels[i]);
        if (!status) status = slc_kernel_build(*kernels[i], device, NULL);
    }
    slc_release(program);
    return status;
}

/* Zeroed memory, or the end of the program. */
static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (memory) return memory;
    fprintf(stderr, "out of memory for %zu elements of %zu bytes\n", count, size);
    exit(1);
}

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* ---- Reports, as `key: value` lines ---- */

static inline void print_device(slc_device *device) {
    const slc_device_info *info = slc_device_describe(device);
    printf("device: %s:%" PRIu32 " %s\n", info->backend, info->index, info->name);
}

static inline uint64_t sum_counter(slc_device *const *devices, size_t count, slc_counter counter) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += slc_device_counter(devices[i], counter);
    return sum;
}

static inline uint64_t bytes_moved(slc_device *const *devices, size_t count) {
    return sum_counter(devices, count, SLC_BYTES_TO_DEVICE) + sum_counter(devices, count, SLC_BYTES_FROM_DEVICE);
}

static inline void print_counters(slc_device *const *devices, size_t count) {
    printf("commands: %" PRIu64 "\n", sum_counter(devices, count, SLC_COMMANDS));
    printf("replayed: %" PRIu64 "\n", sum_counter(devices, count, SLC_REPLAYED_COMMANDS));
    printf("submissions: %" PRIu64 "\n", sum_counter(devices, count, SLC_SUBMISSIONS));
    printf("bytes moved: %" PRIu64 "\n", bytes_moved(devices, count));
}

/* ---- Command lines. An option's value is the next argument, or follows an `=`. ---- */

typedef struct command_line {
    int count;
    char **arguments;
    const char *usage;
    int at;
} command_line;

__attribute__((format(printf, 2, 3), noreturn)) static inline void refuse_usage(const char *usage, const char *format,
                                                                                ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n%.*s\n", (int)strcspn(usage, "\n"), usage);
    exit(2);
}

static inline void refuse_argument(const command_line *line) {
    refuse_usage(line->usage, "unknown argument \"%s\"", line->arguments[line->at]);
}

static inline bool take_flag(const command_line *line, const char *name) {
    return strcmp(line->arguments[line->at], name) == 0;
}

/* Answers --help itself. */
static inline bool next_argument(command_line *line) {
    if (++line->at >= line->count) return false;
    if (!take_flag(line, "--help") && !take_flag(line, "-h")) return true;
    fputs(line->usage, stdout);
    exit(0);
}

static inline bool take_text(command_line *line, const char *name, const char **value) {
    const char *argument = line->arguments[line->at];
    size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0 || (argument[length] && argument[length] != '=')) return false;
    if (!argument[length] && ++line->at == line->count) refuse_usage(line->usage, "%s needs a value", name);
    *value = argument[length] ? argument + length + 1 : line->arguments[line->at];
    return true;
}

static inline bool take_number(command_line *line, const char *name, int low, int high, int *value) {
    const char *digits;
    if (!take_text(line, name, &digits)) return false;
    char *end;
    long long number = strtoll(digits, &end, 10);
    if (end == digits || *end || number < low || number > high)
        refuse_usage(line->usage, "%s is \"%s\", but must be a whole number from %d to %d", name, digits, low, high);
    *value = (int)number;
    return true;
}

#endif
