/* A job is an OpenCL C source, some buffers and a list of launches, described apart from whatever runs it. The
 * differential tests and the benchmark give the same job to sluice (on_sluice.h) and to a driver (on_driver.h). */
#ifndef SLUICE_TESTS_JOB_H
#define SLUICE_TESTS_JOB_H

#include <sluice.h>
#include <stdio.h>
#include <string.h>

enum { JOB_MAX_BUFFERS = 8, JOB_MAX_STEPS = 64, JOB_MAX_ARGS = 12, JOB_MAX_VALUE = 128 };

typedef struct job_arg {
    enum { JOB_READ = 1, JOB_WRITE, JOB_VALUE, JOB_LOCAL, JOB_READ_IMAGE, JOB_WRITE_IMAGE, JOB_SAMPLER } kind;
    uint32_t number; /* a buffer's index, a size, or a sampler's flags */
    unsigned char value[JOB_MAX_VALUE];
} job_arg;

typedef enum job_geometry { JOB_2D, JOB_3D, JOB_2D_ARRAY, JOB_1D, JOB_1D_ARRAY } job_geometry; /* in OpenCL's order */

/* An image argument's `value`. Its pixels are part of a buffer. */
typedef struct job_pixels {
    slc_image layout;
    job_geometry geometry;
    uint32_t offset;
} job_pixels;

typedef struct job_step {
    char kernel[64];
    slc_range range;
    size_t arg_count;
    job_arg args[JOB_MAX_ARGS];
} job_step;

typedef struct job {
    char path[512]; /* of the source, which may not exist; #includes are found beside it */
    char flags[256];
    size_t source_size, buffer_count, step_count, sizes[JOB_MAX_BUFFERS];
    job_step steps[JOB_MAX_STEPS];
    /* What is above has no pointers, and is saved as it is. */
    char *source;
    void *contents[JOB_MAX_BUFFERS]; /* at the start */
} job;

/* Each program that uses jobs defines this, to end in its own way. */
_Noreturn void job_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* With no `source`, `path` is read. */
job *job_create(const char *path, const char *source, const char *flags);
void job_destroy(job *done);
/* Adds a buffer that holds JOB_POISON, and gives its contents to fill in. `index` receives its number. */
void *job_buffer(job *to, size_t size, uint32_t *index);
enum { JOB_POISON = 0xa5 };
void job_launch(job *to, const char *kernel, slc_range range, const job_arg *args, size_t count);

void job_save(const job *saved, FILE *to);
job *job_load(FILE *from);

job_arg job_value(const void *value, size_t size);
static inline job_arg job_read(uint32_t buffer) { return (job_arg){JOB_READ, buffer, {0}}; }
static inline job_arg job_write(uint32_t buffer) { return (job_arg){JOB_WRITE, buffer, {0}}; }
static inline job_arg job_local(uint32_t size) { return (job_arg){JOB_LOCAL, size, {0}}; }
static inline job_arg job_int(int32_t value) { return job_value(&value, sizeof value); }
static inline job_arg job_float(float value) { return job_value(&value, sizeof value); }
static inline job_arg job_sampler(uint32_t flags) { return (job_arg){JOB_SAMPLER, flags, {0}}; }
static inline job_arg job_image(int kind, uint32_t buffer, uint32_t offset, job_geometry geometry, slc_image layout) {
    job_arg arg = job_value(&(job_pixels){layout, geometry, offset}, sizeof(job_pixels));
    arg.kind = kind, arg.number = buffer;
    return arg;
}
static inline bool job_is_image(const job_arg *arg) {
    return arg->kind == JOB_READ_IMAGE || arg->kind == JOB_WRITE_IMAGE;
}
static inline job_pixels job_pixels_of(const job_arg *image) {
    job_pixels pixels;
    memcpy(&pixels, image->value, sizeof pixels);
    return pixels;
}
#define JOB_ARGS(...) (const job_arg[]){__VA_ARGS__}, sizeof((const job_arg[]){__VA_ARGS__}) / sizeof(job_arg)

/* SplitMix64: any seed will do. */
static inline uint64_t job_random(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

uint64_t job_hash(uint64_t hash, const void *bytes, size_t size);

#endif
