/* The front end's way in: runs its stages over one source, and owns the module that results. */
#include "lang/compiler.h"

#include <stdlib.h>

typedef struct compilation {
    compiler compiler;
    const char *source, *path, *flags;
    size_t size;
} compilation;

static void compile(void *data) {
    compilation *job = data;
    compiler *c = &job->compiler;
    read_flags(c, job->flags);
    declare_keywords(c);
    const char *name = arena_format(c->memory, "%s", job->path ? job->path : "<source>");
    source_file *file = source_make(c, name, job->source, job->size);
    file->path = job->path;
    parse_program(c, preprocess(c, file));
    summarize(c);
}

slc_status lang_compile(const char *source, size_t size, const char *path, const char *flags, lang_module **module) {
    *module = NULL;
    if (size > LIMIT_SOURCE_BYTES)
        return fail(SLC_LIMIT, "the source has %zu bytes, past the limit of %d", size, LIMIT_SOURCE_BYTES);
    lang_module *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    compilation job = {{.module = made, .memory = &made->memory, .source_bytes = size}, source, path, flags, size};
    compiler *c = &job.compiler;
    c->scratch.escape = made->memory.escape = &c->escape;
    slc_status status = escape_catch(&c->escape, compile, &job);
    made->memory.escape = NULL;
    arena_free(&c->scratch);
    text_free(&c->buffer);
    if (status)
        lang_free(made);
    else
        *module = made;
    return status;
}

void lang_free(lang_module *module) {
    if (module) arena_free(&module->memory);
    free(module);
}

size_t lang_kernel_count(const lang_module *module) { return module->kernels.count; }

const lang_kernel *lang_kernel_at(const lang_module *module, size_t index) {
    return index < module->kernels.count ? &module->kernels.items[index].described : NULL;
}

bool lang_fast_math(const lang_module *module) { return module->fast_math; }
