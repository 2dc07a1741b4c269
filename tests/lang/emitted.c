/* Properties of emitted text that running it does not show. */
#include "compiling.h"

static const char SOURCE[] = "constant int used[] = {1, 2}, spare[] = {3};\n"
                             "float idle(float x) { return cos(x); }\n"
                             "kernel void first(global const float *restrict x, global float *restrict y) {\n"
                             "    size_t i = get_global_id(0);\n"
                             "\n"
                             "    y[i] = sqrt(x[i]) * used[i & 1];\n"
                             "}\n"
                             "kernel void second(global float *y) { *y = idle(*y) + spare[(int)*y]; }\n";

TEST(only_what_a_kernel_uses_is_emitted) {
    const lang_module *module = compiled(SOURCE);
    for (lang_target target = LANG_CPU; target <= LANG_OPENCL; target++) {
        const char *code =
            emitted(module, (lang_emit_options){.target = target, .only = lang_kernel_at(module, 0)})->data;
        CHECK(strstr(code, "used") && strstr(code, "sqrt"));
        CHECK(!strstr(code, "spare") && !strstr(code, "idle") && !strstr(code, "cos") && !strstr(code, "second"));
        CHECK(!strstr(code, "#include"));
    }
}

/* As the target's compiler will count. */
static unsigned line_of(const char *code, const char *words) {
    const char *found = strstr(code, words), *directive = NULL;
    CHECK(found);
    for (const char *at = code; (at = strstr(at, "#line ")) && at < found; at++) directive = at;
    CHECK(directive);
    unsigned line = (unsigned)strtoul(directive + strlen("#line "), NULL, 10) - 1;
    for (; directive < found; directive++) line += *directive == '\n';
    return line;
}

TEST(emitted_code_carries_the_users_lines) {
    const lang_module *module = compiled_at("odd \"name\"\n.cl", SOURCE, NULL);
    for (lang_target target = LANG_CPU; target <= LANG_OPENCL; target++) {
        const char *code = emitted(module, (lang_emit_options){.target = target})->data;
        CHECK_CONTAINS(code, "#line 3 \"odd \\\"name\\\"\\n.cl\"\n");
        CHECK_EQ(line_of(code, "v1_y[v2_i] ="), 6);
    }
}

TEST(a_dependent_launch_waits_before_anything_else) {
    const lang_module *module = compiled(SOURCE);
    for (size_t merged = 0; merged <= 4; merged += 4) {
        lang_emit_options options = {.target = LANG_CUDA, .only = lang_kernel_at(module, 0), .merged = merged};
        const char *entry = strstr(emitted(module, options)->data, "__global__");
        const char *wait = strstr(entry, "slc_wait();");
        CHECK(wait && strstr(entry, "slc_trigger(") < wait);
        CHECK(wait < strstr(entry, "return") && wait < strstr(entry, "v0_x["));
        CHECK(!strstr(entry, "restrict"));
    }
}

static size_t count_fmas(const char *start, const char *body) {
    const char *source = test_format("%s\nfloat square(float x) { return x * x; }\n"
                                     "kernel void k(global float *x, global float4 *v, float c) { %s }",
                                     start, body);
    size_t count = 0;
    const char *code = emitted(compiled(source), (lang_emit_options){.target = LANG_CUDA})->data;
    for (code = strstr(code, "__global__"); (code = strstr(code + 1, "slc_fma<"));) count++;
    return count;
}

TEST(the_emitter_chooses_which_sums_round_once_on_cuda) {
    CHECK_EQ(count_fmas("", "x[0] = x[1] * c + x[2] * c - x[3] * c;"), 2);
    CHECK_EQ(count_fmas("", "x[0] -= x[1] * c; v[0] += v[1] * c;"), 2);
    CHECK_EQ(count_fmas("", "float t = x[1] * c; x[0] = t + square(c); x[2] += square(x[3]);"), 2);
    CHECK_EQ(count_fmas("", "float t = x[1] * c; x[0] = t + c; x[2] = t;"), 0);
    CHECK_EQ(count_fmas("", "float t = x[1] * c; if (c > 0) t = c; x[0] = t + c;"), 0);
    CHECK_EQ(count_fmas("", "x[0] += (int)c * (int)x[1];"), 0);
    CHECK_EQ(count_fmas("#pragma OPENCL FP_CONTRACT OFF", "x[0] = x[1] * c + x[2];"), 0);
}

TEST(neighbouring_work_items_share_vector_loads_on_the_cpu) {
    const lang_module *module = compiled(SOURCE);
    CHECK_CONTAINS(emitted(module, (lang_emit_options){.vector_bytes = 32})->data, "= slc_load(slc_float_x8, (char *)");
    CHECK_CONTAINS(emitted(module, (lang_emit_options){.vector_bytes = 16})->data, "= slc_load(slc_float_x4, (char *)");
    /* Pointer chasing gains nothing. */
    module = compiled("kernel void k(global int *next) { int i = get_global_id(0); while (next[i]) i = next[i]; }");
    CHECK(!strstr(emitted(module, (lang_emit_options){.vector_bytes = 32})->data, "_x8"));
}
