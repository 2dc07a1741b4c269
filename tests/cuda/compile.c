/* What NVRTC and hipRTC make of our code. Neither needs a GPU. */
#include "backends/cuda/builtins.h"
#include "backends/cuda/module.h"
#include "support/fixture.h"

#include <dlfcn.h>
#include <elf.h>
#include <glob.h>

static const gpu_compiler *loaded(const gpu_compiler *compiler, const char *vendor) {
    if (!compiler) SKIP("the %s headers were not found", vendor);
    if (compiler->load(NULL)) SKIP("%s", error_message());
    return compiler;
}

static const gpu_compiler *nvrtc(void) {
#ifdef SLUICE_HAS_CUDA
    return loaded(&cuda_compiler, "CUDA");
#else
    return loaded(NULL, "CUDA");
#endif
}

static const gpu_compiler *hiprtc(void) {
#ifdef SLUICE_HAS_HIP
    return loaded(&hip_compiler, "HIP");
#else
    return loaded(NULL, "HIP");
#endif
}

static void free_text(void *string) { text_free(string); }
static void close_cache(void *opened) { cache_close(opened); }

static slc_status try_compile(gpu_compilation what, const gpu_image **made) {
    gpu_image *image = test_memory(sizeof *image);
    if (!what.compiler) what.compiler = nvrtc();
    if (!what.architecture) what.architecture = "sm_90";
    test_defer(free_text, &image->bytes);
    *made = image;
    return gpu_compile(&what, image);
}

static const gpu_image *compile(gpu_compilation what) {
    const gpu_image *image;
    CHECK_OK(try_compile(what, &image));
    return image;
}

static bool holds(const gpu_image *image, const char *words) {
    return memmem(image->bytes.data, image->size, words, strlen(words));
}

/* ---- Every test kernel ---- */

static void compile_emitted(gpu_compilation what, const lang_module *module, lang_emit_options options) {
    text code = {0};
    CHECK_OK(lang_emit(module, &options, &code));
    what.source = code.data;
    what.emitted = true;
    const gpu_image *image = compile(what);
    CHECK_BYTES(image->bytes.data, ELFMAG, SELFMAG);
    for (size_t i = 0; i < lang_kernel_count(module); i++)
        if (!options.only || options.only == lang_kernel_at(module, i))
            CHECK(holds(image, lang_kernel_at(module, i)->symbol));
    text_free(&code);
}

static void compile_program(gpu_compilation what, lang_target target, const char *source, const char *path,
                            bool variants) {
    lang_module *module;
    CHECK_OK(lang_compile(source, strlen(source), path, "-DTILE=16 -DREAL=double", &module));
    compile_emitted(what, module, (lang_emit_options){.target = target});
    const lang_kernel *first = lang_kernel_at(module, 0);
    if (variants) {
        compile_emitted(what, module,
                        (lang_emit_options){.target = target, .only = first, .merged = 1, .indirect = true});
        compile_emitted(what, module, (lang_emit_options){.target = target, .only = first, .folded = true});
        compile_emitted(what, module, (lang_emit_options){.target = target, .only = first, .restricted = true});
        compile_emitted(
            what, module,
            (lang_emit_options){.target = target, .only = first, .merged = gpu_table_rows(first, MANY_ROWS)});
    }
    lang_free(module);
}

static void compile_everything(const gpu_compiler *compiler, const char *architecture, lang_target target) {
    gpu_compilation what = {.compiler = compiler, .architecture = architecture, .source = gpu_builtins_source};
    CHECK_OK(cache_open(NULL, &what.cache));
    test_defer(close_cache, what.cache);
    CHECK(holds(compile(what), "sluice_copy"));
    compile_program(what, target, fixture_source, NULL, true);
    glob_t files;
    CHECK_EQ(glob(SOURCE_ROOT "/{tests/kernels,examples/*}/*.cl", GLOB_BRACE, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        compile_program(what, target, test_read_file(files.gl_pathv[i], NULL), files.gl_pathv[i],
                        strstr(files.gl_pathv[i], "/dot.cl"));
    globfree(&files);
}

TEST(every_kernel_compiles_for_sm_80) { compile_everything(nvrtc(), "sm_80", LANG_CUDA); }
TEST(every_kernel_compiles_for_sm_90) { compile_everything(nvrtc(), "sm_90", LANG_CUDA); }
TEST(every_kernel_compiles_for_gfx90a) { compile_everything(hiprtc(), "gfx90a", LANG_HIP); }

static void check_flushing_changes_the_code(gpu_compilation what) {
    what.source = "extern \"C\" __global__ void k(float *x) { x[0] = x[1] + x[2]; }";
    const gpu_image *plain = compile(what);
    what.flushes_subnormals = true;
    const gpu_image *flushing = compile(what);
    CHECK(plain->size != flushing->size || memcmp(plain->bytes.data, flushing->bytes.data, plain->size) != 0);
}

TEST(nvrtc_can_flush_subnormals) { check_flushing_changes_the_code((gpu_compilation){.compiler = nvrtc()}); }

TEST(hiprtc_can_flush_subnormals) {
    check_flushing_changes_the_code((gpu_compilation){.compiler = hiprtc(), .architecture = "gfx90a"});
}

TEST(only_a_kernel_that_never_waits_has_restrict_and_only_on_what_it_reads) {
    static const char source[] = "kernel void k(global const int *restrict a, global const int *b,\n"
                                 "              global int *restrict c) { *c = *a + *b; }\n";
    lang_module *module;
    CHECK_OK(lang_compile(source, strlen(source), NULL, NULL, &module));
    for (int restricted = 0; restricted < 2; restricted++) {
        text code = {0};
        CHECK_OK(lang_emit(module, &(lang_emit_options){.target = LANG_CUDA, .restricted = restricted}, &code));
        CHECK_EQ(strstr(code.data, "int *__restrict__ v0_a, int *v1_b, int *v2_c") != NULL, restricted);
        CHECK_EQ(strstr(code.data, "griddepcontrol") != NULL, !restricted);
        text_free(&code);
    }
    lang_free(module);
}

/* ---- CUDA C ---- */

#define ONE_KERNEL "extern \"C\" __global__ void NAME(int *x) { *x = 1; }\n"

#ifdef SLUICE_HAS_CUDA
static void load_beside_nvrtc_12(const char *architecture) {
    CHECK(dlopen(OLD_NVRTC, RTLD_NOW)); /* so that its name finds it */
    CHECK_OK(cuda_compiler.load(architecture));
}

TEST(a_gpu_that_the_newest_compiler_has_dropped_gets_an_earlier_one) {
    load_beside_nvrtc_12("sm_70");
    CHECK_OK(cuda_compiler.check("sm_70"));
}

TEST(a_gpu_that_every_compiler_has_dropped_is_refused) {
    load_beside_nvrtc_12("sm_35");
    CHECK_ERROR(cuda_compiler.check("sm_35"), SLC_NO_DEVICE, "sm_35 needs an earlier NVRTC");
}

static void compile_with_package(const char *architecture, const char *library) {
    if (!*EXTRAS) SKIP("NVRTC from PyPI was not found");
    test_setenv("SLUICE_PACKAGE_PATH", EXTRAS);
    CHECK_OK(cuda_compiler.load(architecture));
    CHECK_CONTAINS(cuda_compiler.identity(), library);
    CHECK(holds(compile((gpu_compilation){.architecture = architecture, .source = ONE_KERNEL}), "NAME"));
}

TEST(nvrtc_from_a_package_comes_before_the_toolkits) {
    compile_with_package("sm_90", "/site-packages/nvidia/cu13/lib/libnvrtc.so.13");
    text loaded_files = {0};
    CHECK_OK(text_add_file(&loaded_files, "/proc/self/maps"));
    CHECK(strstr(text_string(&loaded_files), "/site-packages/nvidia/cu13/lib/libnvrtc-builtins.so."));
    text_free(&loaded_files);
    /* The header is the toolkit's. */
    CHECK(holds(compile((gpu_compilation){.source = "#include <cuda_fp16.h>\n" ONE_KERNEL}), "NAME"));
}

TEST(an_old_gpu_gets_nvrtc_12_from_a_package) {
    compile_with_package("sm_70", "/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
}
#endif

TEST(a_gpu_newer_than_the_compiler_gets_ptx) {
    CHECK(holds(compile((gpu_compilation){.architecture = "sm_990", .source = ONE_KERNEL}), ".entry NAME"));
}

TEST(the_cache_serves_only_the_same_compilation) {
    gpu_compilation what = {.source = ONE_KERNEL, .flags = "-D NAME=first"};
    CHECK_OK(cache_open(test_folder(), &what.cache));
    test_defer(close_cache, what.cache);
    const gpu_image *fresh = compile(what), *again = compile(what);
    CHECK(fresh->compiled && !again->compiled && holds(again, "first"));
    CHECK_EQ(again->size, fresh->size);
    what.flags = "-DNAME=second";
    CHECK(holds(compile(what), "second"));
    what.flags = "-DNAME=second -cl-fast-relaxed-math";
    CHECK(compile(what)->compiled);
    what.architecture = "sm_80";
    CHECK(compile(what)->compiled);
}

TEST(a_changed_include_is_seen) {
    const char *folder = test_folder();
    gpu_compilation what = {.source = "#include <cuda_fp16.h>\n# include \"name.h\"\n" ONE_KERNEL,
                            .path = test_format("%s/k.cu", folder)};
    CHECK_OK(cache_open(test_folder(), &what.cache));
    test_defer(close_cache, what.cache);
    for (int i = 0; i < 2; i++) {
        test_write_file(test_format("%s/name.h", folder), test_format("#define NAME version_%d\n", i));
        CHECK(holds(compile(what), test_format("version_%d", i)));
    }
}

TEST(mistakes_are_named_with_their_place) {
    const gpu_image *image;
    CHECK_ERROR(
        try_compile((gpu_compilation){.source = "\n\nint f() { return missing; }", .path = "dir/my (1).cu"}, &image),
        SLC_BUILD_FAILED, "dir/my (1).cu:3: error");
    CHECK_ERROR(try_compile((gpu_compilation){.source = ONE_KERNEL, .flags = "-DA --dlink"}, &image), SLC_INVALID,
                "--dlink");
    CHECK_ERROR(try_compile((gpu_compilation){.source = ONE_KERNEL, .flags = "-D 'NAME=a"}, &image), SLC_INVALID,
                "unclosed quote");
    CHECK_ERROR(
        try_compile((gpu_compilation){.source = "static_assert(false, WHY);", .flags = "-DWHY=\\\"as\\ given\\\""},
                    &image),
        SLC_BUILD_FAILED, "\"as given\"");
}

TEST(kernels_are_found_under_their_mangled_names) {
    gpu_compilation what = {.source = "__global__ void scale(float *x) {} __global__ void scaled(float *x) {}\n"
                                      "namespace a { __global__ void scale(int) {} }\n"
                                      "template <int N> __global__ void sized() {}\n",
                            .expression = "sized<3>"};
    const gpu_image *image = compile(what);
    CHECK_TEXT(image->symbol, "_Z5sizedILi3EEvv");
    const char *const names[][2] = {{"scale", "_Z5scalePf"}, {"a::scale", "_ZN1a5scaleEi"}, {"sca", NULL}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text symbol = {0};
        bool found = false;
        for (size_t at = 0; gpu_next_mangled(image->bytes.data, image->size, names[i][0], &at, &symbol);)
            found |= !names[i][1] || strcmp(symbol.data, names[i][1]) == 0;
        CHECK_EQ(found, names[i][1] != NULL);
        text_free(&symbol);
    }
}
