/* Compiles sources under the name t.cl. Modules and texts last until the case ends. */
#ifndef SLUICE_TESTS_LANG_COMPILING_H
#define SLUICE_TESTS_LANG_COMPILING_H

#include "lang/lang.h"
#include "support/test.h"

slc_status try_source(const char *source, const char *flags);
const lang_module *compiled_at(const char *path, const char *source, const char *flags);
static inline const lang_module *compiled(const char *source) { return compiled_at("t.cl", source, NULL); }
const text *emitted(const lang_module *module, lang_emit_options options);
text *new_text(void);

#endif
