/* The front end's way in: runs its stages over one source or several linked ones, and owns the module that results. */
#include "lang/builtins/builtins.h"
#include "lang/flow/flow.h"
#include "lang/parse/parser.h"
#include "lang/spirv/spirv.h"

#include <stdlib.h>
#include <string.h>

typedef struct compilation {
    compiler compiler;
    const lang_source *sources;
    size_t count;
} compilation;

static bool has_wide_doubles(const node *n) {
    for (size_t i = 0; n && i < n->count; i++)
        if (has_wide_doubles(n->child[i])) return true;
    return n && n->type && n->type->kind == TYPE_DOUBLE && n->type->lanes >= 8;
}

/* Callees come before their callers. */
static void gather_needs(lang_module *module) {
    for (size_t id = 0; id < module->functions.count; id++) {
        function *f = module->functions.items[id];
        if (f->effects & EFFECT_DOUBLE) f->needs |= LANG_HAS_DOUBLE;
        module->has_wide_doubles |= f->effects & EFFECT_DOUBLE && has_wide_doubles(f->body);
        for (size_t i = 0; i < f->callees.count; i++) f->needs |= f->callees.items[i]->needs;
    }
    for (size_t i = 0; i < module->kernels.count; i++) {
        kernel_entry *k = &module->kernels.items[i];
        k->described.needs = k->function->needs | (k->described.required_sub_group ? LANG_HAS_SUB_GROUP_SIZES : 0);
        if (k->described.required_sub_group == 64) k->described.needs |= LANG_HAS_WIDE_SUB_GROUPS;
        module->needs |= k->described.needs;
    }
}

static const char *keep_text(compiler *c, const char *given) {
    return given ? arena_copy(c->memory, given, strlen(given)) : NULL;
}

static void keep_unit(compiler *c, const lang_source *source) {
    c->module->unit =
        (lang_source){arena_copy(c->memory, source->text, source->size), source->size, keep_text(c, source->path),
                      .flags = keep_text(c, source->flags), .is_spirv = source->is_spirv};
    for (size_t i = 0; i < source->header_count; i++) {
        const slc_header *each = &source->headers[i];
        LIST_ADD(c->memory, c->module->includes, ((slc_header){keep_text(c, each->name), keep_text(c, each->text)}));
    }
}

static void read_unit(compiler *c, const lang_source *source) {
    c->source = source;
    read_flags(c, source->flags);
    c->module->fast_math = c->fast_math && (!c->unit || c->module->fast_math);
    c->module->flushes_subnormals = c->flushes_subnormals && (!c->unit || c->module->flushes_subnormals);
    c->hides_warnings |= c->is_linking; /* they were given when the unit was compiled */
    if (source->is_spirv) {
#ifdef SLUICE_HAS_SPIRV
        parse_spirv(c, keep_text(c, source->path ? source->path : "<module>"), source->text, source->size);
        return;
#else
        escape_with(&c->escape, fail(SLC_UNSUPPORTED, "sluice was built without its SPIR-V reader, which needs "
                                                      "Khronos's headers (Debian: spirv-headers)"));
#endif
    }
    source_file *file =
        source_make(c, keep_text(c, source->path ? source->path : "<source>"), source->text, source->size);
    file->path = source->path;
    parse_program(c, preprocess(c, file));
    end_if_errors(c);
}

static void compile(void *data) {
    compilation *job = data;
    compiler *c = &job->compiler;
    declare_keywords(c);
    bind_standard_names(c);
    if (c->keeps_includes) keep_unit(c, job->sources);
    for (; c->unit < job->count; c->unit++) read_unit(c, &job->sources[c->unit]);
    c->module->log = keep_text(c, text_string(&c->log));
    if (c->keeps_includes) return;
    if (c->is_linking) link_units(c);
    if (c->has_generic_pointers) infer_spaces(c);
    parse_pending_bodies(c); /* now that none of the user's names can get in their way */
    summarize(c);
    gather_needs(c->module);
    lower_halves(c->module);
}

static slc_status run(compilation *job, lang_features features, lang_module **module) {
    compiler *c = &job->compiler;
    *module = NULL;
    for (size_t i = 0; i < job->count; i++) c->source_bytes += job->sources[i].size;
    if (c->source_bytes > LIMIT_SOURCE_BYTES)
        return fail(SLC_LIMIT, "the source has %zu bytes, past the limit of %d", c->source_bytes, LIMIT_SOURCE_BYTES);
    lang_module *made = c->module = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->features = features;
    c->memory = &made->memory;
    c->scratch.escape = made->memory.escape = &c->escape;
    slc_status status = escape_catch(&c->escape, compile, job);
    made->memory.escape = NULL;
    arena_free(&c->scratch);
    text_free(&c->buffer);
    text_free(&c->log);
    if (status)
        lang_free(made);
    else
        *module = made;
    return status;
}

slc_status lang_compile_for(const lang_source *source, lang_features features, lang_module **module) {
    return run(&(compilation){.sources = source, .count = 1}, features, module);
}

slc_status lang_compile_unit(const lang_source *source, lang_features features, lang_module **unit) {
    return run(&(compilation){{.keeps_includes = true}, source, 1}, features, unit);
}

slc_status lang_link(const lang_module *const *units, size_t count, lang_features features, lang_module **module) {
    lang_source *sources = calloc(count, sizeof *sources);
    if (!sources) return fail_no_memory();
    for (size_t i = 0; i < count; i++) {
        sources[i] = units[i]->unit;
        sources[i].headers = units[i]->includes.items;
        sources[i].header_count = units[i]->includes.count;
    }
    slc_status status = run(&(compilation){{.is_linking = true}, sources, count}, features, module);
    free(sources);
    return status;
}

lang_features lang_needs(const lang_module *module) { return module->needs; }
const char *lang_log(const lang_module *module) { return module->log; }

slc_status lang_compile(const char *source, size_t size, const char *path, const char *flags, lang_module **module) {
    return lang_compile_for(&(lang_source){source, size, path, .flags = flags}, LANG_HAS_ALL, module);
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
bool lang_flushes_subnormals(const lang_module *module) { return module->flushes_subnormals; }

size_t lang_variables_size(const lang_module *module) {
    size_t size = 0;
    for (size_t i = 0; i < module->statics.count; i++) {
        const type *t = module->statics.items[i]->type;
        if (t->space == SPACE_GLOBAL) size += type_size(t);
    }
    return size;
}
