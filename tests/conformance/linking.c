/* Sources that are compiled apart and linked, their headers, and their warnings. */
#include "support/fixture.h"

#include <unistd.h>

static slc_program *object_of(slc_source source) {
    slc_program *object;
    CHECK_OK(slc_program_compile(the.context, &source, &object));
    return keep(object);
}

static slc_status link_texts(const char *first, const char *second, slc_program **program) {
    slc_program *objects[] = {object_of((slc_source){.data = first, .path = "first.cl"}),
                              object_of((slc_source){.data = second, .path = "second.cl"})};
    return slc_program_link(the.context, objects, 2, program);
}

static slc_buffer *output_of(slc_program *program) {
    slc_buffer *out = new_blank(BYTES);
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "k"), slc_range1(WORDS), SLC_ARGS(slc_discard(out)), NULL));
    return out;
}

DEVICE_TEST(linked_sources_share_functions_variables_and_types) {
    set_up();
    const slc_header headers[] = {{"lib/pair.h",
                                   "#pragma once\n#include \"more.h\"\ntypedef struct { int a; short b; } pair;\n"
                                   "pair swap(pair p); void bump(pair *p); extern constant pair table[];\n"},
                                  {"lib/more.h", "inline int twice(int x) { return 2 * x; }\n"}};
    slc_program *objects[] = {
        object_of((slc_source){
            .data = "#include <lib/pair.h>\n#include \"lib/pair.h\"\nstatic int own(void) { return OWN; }\n"
                    "kernel void k(global int *out) {\n"
                    "    pair p = swap((pair){3, get_global_id(0)});\n"
                    "    bump(&p);\n"
                    "    out[get_global_id(0)] = twice(p.a) + 10000 * p.b + own() + table[1].b;\n"
                    "}\n",
            .flags = "-DOWN=100000",
            .headers = headers,
            .header_count = 2}),
        object_of((slc_source){
            .data = "#include \"lib/pair.h\"\n#ifdef OWN\n#error\n#endif\nstatic int own(void) { return 1; }\n"
                    "constant pair table[] = {{1, 2}, {3, 7}};\n"
                    "pair swap(pair p) { return (pair){p.b, p.a}; }\n"
                    "void bump(pair *p) { p->b += twice(own()); }\n",
            .headers = headers,
            .header_count = 2})};
    slc_program *program;
    CHECK_OK(slc_program_link(the.context, objects, 2, &program));
    drop(objects[0]), drop(objects[1]);
    slc_buffer *out = output_of(keep(program));
    CHECK_WORDS(out, 2 * i + 150007);
}

DEVICE_TEST(a_call_finds_its_own_overload_in_another_source) {
    set_up();
#define OVERLOADS                                                                                                      \
    "#define F __attribute__((overloadable)) int f\n"                                                                  \
    "typedef struct { int a; } one; typedef struct { float b; } other;\n"                                              \
    "F(one x) END(1) F(other x) END(2) F(int *x) END(3) F(const int *x) END(4) F(void *x) END(5) F(bool x) END(6)\n"
    slc_program *program;
    CHECK_OK(link_texts("#define END(n) ;\n" OVERLOADS "kernel void k(global int *out) { int n = 0; float r = 0;\n"
                        "out[get_global_id(0)] = f((one){0}) + 10 * f((other){0}) + 100 * f(&n) +\n"
                        "1000 * f((const int *)&n) + 10000 * f(&r); }",
                        "#define END(n) { return n; }\n" OVERLOADS, &program));
    slc_buffer *out = output_of(keep(program));
    CHECK_WORDS(out, 54321);
}

DEVICE_TEST(an_object_needs_none_of_its_files_again) {
    set_up();
    const char *folder = test_folder(), *header = test_format("%s/value.h", folder);
    test_write_file(header, "#define VALUE 5\n");
    slc_program *program,
        *object = object_of((slc_source){
            .data = "#include <value.h>\nkernel void k(global int *out) { out[get_global_id(0)] = VALUE; }",
            .flags = test_format("-I %s", folder)});
    CHECK_EQ(unlink(header), 0);
    CHECK_OK(slc_program_link(the.context, &object, 1, &program));
    slc_buffer *out = output_of(keep(program));
    CHECK_WORDS(out, 5);
}

DEVICE_TEST(what_cannot_be_linked_is_named) {
    set_up();
    const char *user = "int f(int); kernel void k(global int *out) { *out = f(1); }";
    slc_program *program;
    slc_kernel *kernel;
    CHECK_ERROR(link_texts(user, "static int f(int x) { return x; }", &program), SLC_BUILD_FAILED,
                "'f' is never defined");
    CHECK_ERROR(link_texts(user, "int f(float x) { return x; }", &program), SLC_BUILD_FAILED, "second.cl:1:5: note");
    CHECK_ERROR(link_texts("kernel void k() {}", "kernel void k() {}", &program), SLC_BUILD_FAILED, "defined in two");
    CHECK_ERROR(
        link_texts("extern constant int n; kernel void k(global int *x) { *x = n; }", "constant long n = 1;", &program),
        SLC_BUILD_FAILED, "conflicting types for 'n'");
    CHECK_REFUSED(slc_program_compile(the.context, &(slc_source){.data = "int f() { return g; }"}, &program),
                  SLC_BUILD_FAILED);
    CHECK_ERROR(slc_program_kernel(object_of((slc_source){.data = user}), "k", &kernel), SLC_INVALID, "must be linked");
    CHECK_ERROR(slc_program_link(the.context, &the.program, 1, &program), SLC_INVALID,
                "not made by slc_program_compile");
    CHECK_INVALID(slc_program_link(the.context, NULL, 0, &program));
    CHECK_INVALID(slc_program_compile(the.context, &(slc_source){.data = "", .header_count = 1}, &program));
}

DEVICE_TEST(a_program_keeps_its_warnings) {
    set_up();
    CHECK_CONTAINS(slc_program_log(new_program("#warning mind the gap\n")), ":1:2: warning: mind the gap");
    CHECK_TEXT(slc_program_log(the.program), "");
}
