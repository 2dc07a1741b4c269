#include "compiling.h"

static void free_module(void *module) { lang_free(module); }
static void free_text(void *string) { text_free(string); }

slc_status try_source(const char *source, const char *flags) {
    lang_module *module;
    slc_status status = lang_compile(source, strlen(source), "t.cl", flags, &module);
    CHECK_EQ(module == NULL, status != SLC_OK);
    lang_free(module);
    return status;
}

const lang_module *compiled_at(const char *path, const char *source, const char *flags) {
    lang_module *module;
    CHECK_OK(lang_compile(source, strlen(source), path, flags, &module));
    test_defer(free_module, module);
    return module;
}

text *new_text(void) {
    text *made = test_memory(sizeof *made);
    test_defer(free_text, made);
    return made;
}

const text *emitted(const lang_module *module, lang_emit_options options) {
    text *code = new_text();
    CHECK_OK(lang_emit(module, &options, code));
    return code;
}
