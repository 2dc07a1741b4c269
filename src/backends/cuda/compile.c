#include "backends/cuda/compile.h"

#include "base/isolate.h"
#include "base/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static slc_status add_flag(text *options, const char *flag, char **rest, bool *fast_math) {
    static const char fast[] = "-cl-fast-relaxed-math";
    if (strcmp(flag, fast) == 0) {
        *fast_math = true;
        return SLC_OK;
    }
    if (flag[0] != '-' || !flag[1] || !strchr("DUI", flag[1]))
        return fail(SLC_INVALID, "the flag \"%s\" is not -D, -U, -I or %s", flag, fast);
    char *apart = NULL;
    slc_status status = flag[2] ? SLC_OK : words_take(rest, &apart);
    if (status) return status;
    if (!flag[2] && !apart) return fail(SLC_INVALID, "the flag %s has nothing after it", flag);
    text_format(options, "%s%s%c", flag, apart ? apart : "", 0);
    return SLC_OK;
}

static slc_status add_flags(text *options, const char *flags, bool *fast_math) {
    char *copy = strdup(flags), *rest = copy, *flag;
    slc_status status = copy ? SLC_OK : fail_no_memory();
    while (!status && !(status = words_take(&rest, &flag)) && flag) status = add_flag(options, flag, &rest, fast_math);
    free(copy);
    return status;
}

static bool has_include(const char *source) {
    for (const char *at = source; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, " \t");
        if (strncmp(at, "include", strlen("include")) == 0 || *at == '/' || *at == '\\') return true;
    }
    return false;
}

/* NVRTC writes a place as "file(line)", and everything else here as "file:line". */
static void add_diagnostics(text *to, const char *log) {
    while (*log) {
        size_t length = strcspn(log, "\n"), digits = 0;
        const char *close = memmem(log, length, "): ", 3);
        while (close && close - digits > log && isdigit((unsigned char)*(close - digits - 1))) digits++;
        length += log[length] == '\n';
        if (digits && *log != ' ' && close - digits > log && *(close - digits - 1) == '(') {
            text_add_bytes(to, log, (size_t)(close - log) - digits - 1);
            text_format(to, ":%.*s", (int)digits, close - digits);
            text_add_bytes(to, close + 1, length - (size_t)(close + 1 - log));
        } else {
            text_add_bytes(to, log, length);
        }
        log += length;
    }
}

/* The log or the code, and a NUL. NULL on failure. */
static char *fetch(gpu_result (*get)(void *, char *, size_t *), void *program, size_t *size) {
    char *bytes = get(program, NULL, size) ? NULL : calloc(*size + 1, 1);
    if (!bytes || !*size || !get(program, bytes, size)) return bytes;
    free(bytes);
    return NULL;
}

static slc_status report(const gpu_compiler *compiler, void *program, gpu_result result) {
    size_t size = 0;
    char *log = program ? fetch(compiler->log, program, &size) : NULL;
    text message = {0};
    if (log) add_diagnostics(&message, log);
    while (message.size && isspace((unsigned char)message.data[message.size - 1])) message.data[--message.size] = 0;
    if (message.size && !message.failed)
        error_set("%s", message.data);
    else
        error_set("the compiler gave %s", compiler->error_name(result));
    text_free(&message);
    free(log);
    return SLC_BUILD_FAILED;
}

typedef struct compiler_run {
    const gpu_compilation *what;
    const text *options;
    text *entry;
} compiler_run;

static slc_status run_compiler(void *data) {
    const compiler_run *run = data;
    const gpu_compilation *what = run->what;
    const text *options = run->options;
    text *entry = run->entry;
    const gpu_compiler *compiler = what->compiler;
    const char **each = malloc((options->size + 1) * sizeof *each);
    if (!each) return fail_no_memory();
    if (!compiler_enter()) {
        free((void *)each);
        return fail_exiting();
    }
    int count = 0;
    for (size_t at = 0; at < options->size; at += strlen(options->data + at) + 1) each[count++] = options->data + at;

    void *program = NULL;
    const char *symbol = "";
    gpu_result result = compiler->create(what->source, what->path ? what->path : "source.cu", &program);
    if (!result && what->expression) result = compiler->add_name(program, what->expression);
    if (!result) result = compiler->compile(program, count, each);
    if (!result && what->expression) result = compiler->lowered_name(program, what->expression, &symbol);

    size_t size = 0;
    char *code = result ? NULL : fetch(compiler->code, program, &size);
    if (code) {
        text_add_bytes(entry, code, size + 1);
        text_add(entry, symbol);
    }
    slc_status status = result ? report(compiler, program, result) : code && !entry->failed ? SLC_OK : fail_no_memory();
    if (program) compiler->destroy(program);
    compiler_leave();
    free(code);
    free((void *)each);
    return status;
}

slc_status gpu_compile(const gpu_compilation *what, gpu_image *image) {
    *image = (gpu_image){0};
    text options = {0}, key = {0};
    bool fast_math = what->fast_math, includes = has_include(what->source);
    const char *slash = includes && what->path ? strrchr(what->path, '/') : NULL;
    if (slash) text_format(&options, "-I%.*s%c", (int)(slash + 1 - what->path), what->path, 0);
    slc_status status = what->flags ? add_flags(&options, what->flags, &fast_math) : SLC_OK;
    unsigned traits = (fast_math ? SOURCE_FAST_MATH : 0) | (includes ? SOURCE_INCLUDES : 0) |
                      (what->emitted ? SOURCE_EMITTED : 0) | (what->flushes_subnormals ? SOURCE_FLUSHES_SUBNORMALS : 0);
    what->compiler->options(what->architecture, traits, &options);

    text_format(&key, "%s%c%s%c%s%c%zu%c", what->compiler->identity(), 0, what->path ? what->path : "", 0,
                what->expression ? what->expression : "", 0, options.size, 0);
    text_add_bytes(&key, text_string(&options), options.size);
    text_add(&key, what->source);
    if (!status && (options.failed || key.failed)) status = fail_no_memory();

    /* The compiler does not say which files it read, so a source that includes any has no key. */
    cache *store = includes ? NULL : what->cache;
    if (!status && !cache_load(store, &key, &image->bytes)) {
        status = isolate(run_compiler, &(compiler_run){what, &options, &image->bytes});
        image->compiled = !status;
        if (!status) cache_store(store, &key, image->bytes.data, image->bytes.size);
    }
    const char *end = status || image->bytes.failed ? NULL : memrchr(text_string(&image->bytes), 0, image->bytes.size);
    if (end) {
        image->size = (size_t)(end - image->bytes.data);
        image->symbol = end + 1;
    } else if (!status) {
        status = fail_no_memory();
    }
    text_free(&options);
    text_free(&key);
    return status;
}

bool gpu_next_mangled(const char *code, size_t size, const char *name, size_t *position, text *symbol) {
    bool nested = strstr(name, "::");
    text prefix = {0};
    text_add(&prefix, nested ? "_ZN" : "_Z");
    for (const char *part = name; *part; part += strspn(part, ":")) {
        size_t length = strcspn(part, ":");
        text_format(&prefix, "%zu%.*s", length, (int)length, part);
        part += length;
    }
    const char *start = prefix.failed ? NULL : memmem(code + *position, size - *position, prefix.data, prefix.size);
    text_free(&prefix);
    if (!start) return false;
    const char *end = start;
    while (end < code + size && (isalnum((unsigned char)*end) || *end == '_')) end++;
    *position = (size_t)(end - code) + (end < code + size);
    symbol->size = 0;
    text_add_bytes(symbol, start, (size_t)(end - start));
    return !symbol->failed;
}
