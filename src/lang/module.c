/* The front end's way in: runs its stages over one source, and owns the module that results. */
#include "lang/compiler.h"

#include <stdlib.h>

typedef struct compilation {
    compiler compiler;
    const lang_source *source;
} compilation;

/* Callees come before their callers. */
static void gather_needs(lang_module *module) {
    for (size_t id = 0; id < module->functions.count; id++) {
        function *f = module->functions.items[id];
        if (f->effects & EFFECT_DOUBLE) f->needs |= LANG_HAS_DOUBLE;
        for (size_t i = 0; i < f->callees.count; i++) f->needs |= f->callees.items[i]->needs;
    }
    for (size_t i = 0; i < module->kernels.count; i++)
        module->kernels.items[i].described.needs = module->kernels.items[i].function->needs;
}

static void compile(void *data) {
    compilation *job = data;
    compiler *c = &job->compiler;
    const lang_source *source = job->source;
    read_flags(c, source->flags);
    declare_keywords(c);
    const char *name = arena_format(c->memory, "%s", source->path ? source->path : "<source>");
    source_file *file = source_make(c, name, source->text, source->size);
    file->path = source->path;
    parse_program(c, preprocess(c, file));
    summarize(c);
    gather_needs(c->module);
    lower_halves(c->module);
}

slc_status lang_compile_for(const lang_source *source, lang_features features, lang_module **module) {
    *module = NULL;
    if (source->size > LIMIT_SOURCE_BYTES)
        return fail(SLC_LIMIT, "the source has %zu bytes, past the limit of %d", source->size, LIMIT_SOURCE_BYTES);
    lang_module *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->features = features;
    compilation job = {{.module = made, .memory = &made->memory, .source_bytes = source->size}, source};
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

slc_status lang_compile(const char *source, size_t size, const char *path, const char *flags, lang_module **module) {
    return lang_compile_for(&(lang_source){source, size, path, flags}, LANG_HAS_ALL, module);
}

bool lang_suits(const lang_module *module, lang_features features) {
    return !((module->features ^ features) & module->tested);
}

void lang_free(lang_module *module) {
    if (module) arena_free(&module->memory);
    free(module);
}

size_t lang_kernel_count(const lang_module *module) { return module->kernels.count; }

const lang_kernel *lang_kernel_at(const lang_module *module, size_t index) {
    return index < module->kernels.count ? &module->kernels.items[index].described : NULL;
}

bool lang_needs_rounding(const lang_module *module) { return module->needs_rounding; }
bool lang_fast_math(const lang_module *module) { return module->fast_math; }
