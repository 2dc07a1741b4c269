/* Every built-in and every feature of the language gets through NVRTC, which needs no GPU. */
#include "backends/cuda/module.h"
#include "compiling.h"
#include "lang/builtins/builtins.h"
#include "lang/fused.h"

#include <glob.h>
#include <pthread.h>

static void close_cache(void *opened) { cache_close(opened); }

static void check_builds(const char *path, const char *source, const char *flags, const char *architecture) {
    if (cuda_compiler.load(NULL)) SKIP("%s", error_message());
    const text *code = emitted(compiled_at(path, source, flags), (lang_emit_options){.target = LANG_CUDA});
    gpu_compilation what = {
        .compiler = &cuda_compiler, .architecture = architecture, .source = code->data, .emitted = true};
    CHECK_OK(cache_open(NULL, &what.cache));
    test_defer(close_cache, what.cache);
    gpu_image image = {0};
    CHECK_OK(gpu_compile(&what, &image));
    CHECK_GT(image.size, 0);
    text_free(&image.bytes);
}

static const char *type_for(builtin_request *r, char letter) {
    const type *t = signature_type(r, letter == 'Q' ? 'I' : letter == 'A' || letter == 'a' ? 'S' : letter);
    return letter == 'H' || letter == 'h' ? "half"
                                          : test_format("%s%.0d", type_kind_name(t->kind), is_vector(t) ? t->lanes : 0);
}

/* With every operand from memory and the result stored, so that none of it is optimized away unseen. */
static void add_call(text *to, builtin_request *r, const char *name) {
    const char *signature = r->row->signature, *suffix = "";
    if (name[strlen(name) - 1] == '_')
        suffix = test_format("%s%s", type_for(r, 'D'), *name == 'c' ? "_rtp" : "");
    else if (*name == 'v' && is_vector(r->type))
        suffix = test_format("%d", r->type->lanes);
    if (*signature != 'v' && *signature != 'e') text_format(to, "((global %s *)g)[i++] = ", type_for(r, *signature));
    text_format(to, "%s%s(", name, suffix);
    if (!signature[2]) text_add(to, ");\n");
    for (const char *letter = signature + 2; *letter; letter++) {
        if (*letter == 'e' || *letter == 'E')
            text_add(to, *letter == 'e' ? "0" : "&event");
        else if (*letter == 'L' || *letter == 'l')
            text_format(to, "(local %s *)l", type_for(r, *letter));
        else
            text_format(to, "((global %s *)g + %td)%s", type_for(r, *letter), letter - signature,
                        strchr("PQAaHhGgXx", *letter) ? "" : "[i]");
        text_add(to, letter[1] ? ", " : ");\n");
    }
}

/* Each row for its first and last types. Lifted ones are the same on vectors, and get scalars. */
static void add_row(text *to, const builtin_row *row) {
    builtin_request r = {.row = row};
    if (!row->kinds) return;
    type_kind kinds[] = {(type_kind)__builtin_ctz(row->kinds), (type_kind)(31 - __builtin_clz(row->kinds))};
    char *names = test_format("%s", row->names), *rest;
    for (const char *name = strtok_r(names, " ", &rest); name && *name != '_'; name = strtok_r(NULL, " ", &rest))
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            r.type = type_vector(kinds[i], row->lanes ? row->lanes : row->shape == WHOLE ? 4 : 1);
            r.named_lanes = r.type->lanes;
            r.destination =
                row->destinations ? (type_kind)__builtin_ctz(row->destinations) : type_as_unsigned(r.type)->kind;
            add_call(to, &r, name);
        }
}

TEST(every_built_in_compiles) {
    text *source = new_text();
    for (size_t i = 0; builtin_tables[i]; i++)
        for (const builtin_row *row = builtin_tables[i]; row->names; row++) {
            text_format(source, "kernel void k%zu_%td(global char *g, local char *l, int i) { event_t event;\n", i,
                        row - builtin_tables[i]);
            add_row(source, row);
            text_add(source, "}\n");
        }
    check_builds("built_ins.cl", source->data, NULL, "sm_80");
}

/* What ../differential/language.c puts before those files. */
static const char LANGUAGE_FLAGS[] =
    "-cl-std=CL3.0 -DSIZE=16 -DGIVEN=7 -DBARE -DTWICE(x)=x*2 '-DKERNEL(name)=kernel void name(global const "
    "int *in, global long *out, int first, global int *scratch)' "
    "-DID(d)=get_global_id(d) '-DBEGIN=const int item = ID(0); int a = in[item], b = "
    "in[a], c = in[b]' '-DPUT(...)=(*out++ = (long)(__VA_ARGS__))'";

static void check_language(const char *architecture) {
    glob_t files;
    CHECK_EQ(glob(SOURCE_ROOT "/tests/differential/language/*.cl", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        check_builds(files.gl_pathv[i], test_read_file(files.gl_pathv[i], NULL), LANGUAGE_FLAGS, architecture);
    globfree(&files);
}

TEST(the_language_compiles_for_sm_80) { check_language("sm_80"); }
TEST(the_language_compiles_for_sm_90) { check_language("sm_90"); }

/* A GPU that is newer than the compiler gets PTX. */
static const char *fused_ptx(const lang_member *members, const lang_fusion *fusion) {
    if (cuda_compiler.load(NULL)) SKIP("%s", error_message());
    text *code = new_text();
    CHECK_OK(lang_emit_fused(members, fusion, code));
    gpu_image image = {0};
    CHECK_OK(gpu_compile(&(gpu_compilation){&cuda_compiler, "sm_99", .source = code->data, .emitted = true}, &image));
    const char *ptx = test_format("%s", image.bytes.data);
    text_free(&image.bytes);
    return ptx;
}

/* Their types, functions and constants have the same names. */
TEST(kernels_of_different_programs_compile_as_one) {
    const char *source =
        "typedef struct { T scale; int4 picks; } options; constant T table[] = {1, 2};\n"
        "T pick(options o) { return table[o.picks.x] * pow(o.scale, (T)get_global_id(0)); }\n"
        "kernel void k(global T *x, options o, char c) { x[get_global_id(0)] = pick(o) + c; }\n"
        "kernel void sum(global T *x, local T *l) { l[0] = work_group_reduce_add(x[0]); x[1] = l[1]; }";
    const lang_module *floats = compiled_at("t.cl", source, "-DT=float"),
                      *doubles = compiled_at("t.cl", source, "-DT=double");
    lang_member members[] = {{floats, lang_kernel_at(floats, 0)},
                             {doubles, lang_kernel_at(doubles, 0)},
                             {floats, lang_kernel_at(floats, 0)},
                             {doubles, lang_kernel_at(doubles, 1)}};
    const lang_fusion ways[] = {{.count = 4, .tail = 4},
                                {.count = 4, .tail = 4, .is_run = true},
                                {.count = 3, .tail = 1, .prefetch_count = 2, .prefetch_rounds = {1, 8}}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) CHECK_CONTAINS(fused_ptx(members, &ways[i]), LANG_FUSED_SYMBOL);
}

TEST(a_temporary_in_registers_is_neither_stored_nor_loaded) {
    const lang_module *module =
        compiled("kernel void one(global float *out, global const float *in, int n) {\n"
                 "    int i = get_global_id(0); if (i < n) out[i] = in[i] * 3; }\n"
                 "kernel void pair(global float2 *out, global const float *in) { out[get_global_id(0)] = "
                 "in[get_global_id(0)]; }\n"
                 "kernel void sum(global float *out, global const float *in) {\n"
                 "    uint i = get_global_id(0); out[i] = in[2 * (size_t)i] + in[2 * (size_t)i + 1]; }");
    lang_member members[3];
    for (size_t i = 0; i < 3; i++) members[i] = (lang_member){module, lang_kernel_at(module, i)};
    lang_fusion chain = {
        .count = 3, .tail = 3, .use_count = 4, .uses = {{0, 0, 4, 0}, {1, 1, 4, 0}, {1, 0, 8, 2}, {2, 1, 8, 2}}};
    const char *ptx = fused_ptx(members, &chain), *load = strstr(ptx, "ld.global"), *store = strstr(ptx, "st.global");
    CHECK(load && !strstr(load + 1, "ld.global") && store && !strstr(store + 1, "st.global"));
}

TEST(contracted_forms_compile_in_every_type) {
    text *source = new_text();
    CHECK_OK(text_add_file(source, SOURCE_ROOT "/tests/lang/contraction.cl"));
    static const char *const TYPES[] = {"-DT=float3 -DS=float -DLANE=.s2", "-DT=double -DS=double -DLANE=",
                                        "-DT=half -DS=half -DLANE=", "-DT=half3 -DS=half -DLANE=.s1"};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) check_builds("t.cl", source->data, TYPES[i], "sm_90");
}

static void *compile_or_give_null(void *code) {
    gpu_image image = {0};
    slc_status status =
        gpu_compile(&(gpu_compilation){&cuda_compiler, "sm_99", .source = code, .emitted = true}, &image);
    text_free(&image.bytes);
    return status ? NULL : code;
}

/* Each product is a level of calls for NVRTC. A variant or a fused kernel is compiled by whichever thread needs it. */
TEST(a_long_sum_of_products_compiles_on_a_thread_with_a_small_stack) {
    if (cuda_compiler.load(NULL)) SKIP("%s", error_message());
    text *source = new_text();
    text_add(source, "kernel void k(global float *x, float a) { *x = a");
    for (int i = 0; i < 400; i++) text_format(source, " + a * %d", i);
    text_add(source, "; }");
    void *code = emitted(compiled(source->data), (lang_emit_options){.target = LANG_CUDA})->data, *result;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    CHECK_EQ(pthread_create(&thread, &attributes, compile_or_give_null, code), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    CHECK(result);
}
