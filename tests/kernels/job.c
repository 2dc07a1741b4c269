#include "kernels/job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) job_fail("cannot allocate %zu bytes", size);
    return memory;
}

static void copy_name(char *to, size_t room, const char *name) {
    if ((size_t)snprintf(to, room, "%s", name) >= room) job_fail("\"%s\" is longer than %zu bytes", name, room - 1);
}

job *job_create(const char *path, const char *source, const char *flags) {
    job *created = allocate(sizeof *created);
    copy_name(created->path, sizeof created->path, path);
    copy_name(created->flags, sizeof created->flags, flags);
    FILE *file = source ? fmemopen((void *)source, strlen(source), "r") : fopen(path, "re");
    ssize_t size = file ? getdelim(&created->source, &(size_t){0}, 0, file) : -1;
    if (size < 0) job_fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    created->source_size = size;
    return created;
}

void job_destroy(job *done) {
    for (size_t i = 0; i < done->buffer_count; i++) free(done->contents[i]);
    free(done->source);
    free(done);
}

void *job_buffer(job *to, size_t size, uint32_t *index) {
    if (to->buffer_count == JOB_MAX_BUFFERS) job_fail("%s has more than %d buffers", to->path, JOB_MAX_BUFFERS);
    *index = to->buffer_count++;
    to->sizes[*index] = size;
    return to->contents[*index] = memset(allocate(size), JOB_POISON, size);
}

void job_launch(job *to, const char *kernel, slc_range range, const job_arg *args, size_t count) {
    if (to->step_count == JOB_MAX_STEPS || count > JOB_MAX_ARGS) job_fail("no room for a launch of %s", kernel);
    job_step *step = &to->steps[to->step_count++];
    copy_name(step->kernel, sizeof step->kernel, kernel);
    step->range = range;
    step->arg_count = count;
    memcpy(step->args, args, count * sizeof *args);
}

job_arg job_value(const void *value, size_t size) {
    job_arg arg = {JOB_VALUE, size, {0}};
    if (size > sizeof arg.value) job_fail("no room for a value of %zu bytes", size);
    memcpy(arg.value, value, size);
    return arg;
}

void job_save(const job *saved, FILE *to) {
    fwrite(saved, offsetof(job, source), 1, to);
    fwrite(saved->source, saved->source_size, 1, to);
    for (size_t i = 0; i < saved->buffer_count; i++) fwrite(saved->contents[i], saved->sizes[i], 1, to);
}

static void *load_part(FILE *from, size_t size, size_t room) {
    void *part = allocate(room);
    if (fread(part, size, 1, from) != 1) job_fail("the saved job is cut short");
    return part;
}

job *job_load(FILE *from) {
    job *loaded = load_part(from, offsetof(job, source), sizeof *loaded);
    loaded->source = load_part(from, loaded->source_size, loaded->source_size + 1);
    for (size_t i = 0; i < loaded->buffer_count; i++)
        loaded->contents[i] = load_part(from, loaded->sizes[i], loaded->sizes[i]);
    return loaded;
}

uint64_t job_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + i, size - i < sizeof word ? size - i : sizeof word);
        hash = job_random(&(uint64_t){hash ^ word});
    }
    return hash;
}
