/* What checked code adds on the CPU: a call to the launch's checker before each access to global or local memory,
 * and after each round of a group whose work-items stopped in different places. */
#include "lang/cpu/cpu.h"

#include <string.h>

void print_checked_prelude(printer *p) {
    put(p, "typedef struct { const char *file; uint line; ulong item[3]; } slc_site;\n"
           "struct slc_checker {\n"
           "    void (*access)(struct slc_checker *, const slc_site *, const void *, ulong, int, int);\n"
           "    void (*missed_barrier)(struct slc_checker *, const slc_site *);\n"
           "    void (*local)(struct slc_checker *, int, const char *, const void *, ulong);\n"
           "    void (*step)(struct slc_checker *, int);\n"
           "};\n"
           "#define SLC_SITE(...) \\\n"
           "    &(slc_site){__VA_ARGS__, {slc_at.first[0] + slc_x, slc_at.first[1] + slc_y, slc_at.first[2] + slc_z}}\n"
           "#define SLC_CHECKED(use, parameter, file, line, ...) ({ \\\n"
           "    __auto_type slc_p = __VA_ARGS__; \\\n"
           "    slc_at.range.checker->access(slc_at.range.checker, SLC_SITE(file, line), slc_p, sizeof *slc_p, use, "
           "parameter); \\\n"
           "    slc_p; })\n");
}

bool is_checked_space(const printer *p, const type *t) {
    return p->options->checked && t->space != SPACE_PRIVATE && t->kind != TYPE_ARRAY;
}

/* A built-in speaks for the line that called it. */
const char *checked_site(printer *p) {
    if (!p->statement || !p->statement->file) return "slc_file, slc_line";
    size_t start = p->out.size;
    print_string(p, p->statement->file, strlen(p->statement->file));
    put_format(p, ", %u", p->statement->line);
    return take_text(p, start);
}

static void begin_checked(printer *p, const type *object, const variable *origin, int use) {
    const char *site = checked_site(p);
    use |= object->space == SPACE_LOCAL ? LANG_IN_LOCAL : object->space == SPACE_GENERIC ? LANG_IS_GENERIC : 0;
    if (object->qualifiers & QUALIFIER_VOLATILE) use |= LANG_IS_ATOMIC;
    put_format(p, "SLC_CHECKED(%d, %d, %s, ", use, origin ? (int)origin->id : -1, site);
}

void begin_checked_pointer(printer *p, const node *pointer, int use) {
    const type *object = pointer->type->element;
    const variable *v = pointer_origin(pointer);
    if (!v || !v->placement || !v->placement->is_argument)
        v = object->space == SPACE_LOCAL ? pointer_target(pointer) : NULL;
    begin_checked(p, object, v, use);
}

bool is_checked_object(const printer *p, const node *lvalue) {
    const node *whole = node_whole(lvalue);
    return is_checked_space(p, lvalue->type) && (whole->kind == NODE_INDEX || whole->kind == NODE_DEREFERENCE ||
                                                 (whole->kind == NODE_VARIABLE && is_shared_space(whole->type->space)));
}

void begin_checked_object(printer *p, const node *lvalue, int use, bool is_its_start) {
    const node *whole = node_whole(lvalue);
    if (is_its_start && whole == lvalue && is_number(lvalue->type))
        use |= checked_alignment(type_alignment(lvalue->type));
    if (lvalue->type->qualifiers & QUALIFIER_VOLATILE) use |= LANG_IS_ATOMIC;
    if (whole->kind == NODE_VARIABLE)
        begin_checked(p, whole->type, whole->variable->is_static ? NULL : whole->variable, use);
    else
        begin_checked_pointer(p, whole->child[0], use);
}

void print_checked_step(printer *p, lang_cpu_step step) {
    if (p->options->checked) print_line(p, "slc_at.range.checker->step(slc_at.range.checker, %d);", step);
}

void print_checked_local(printer *p, const variable *v) {
    const char *name = variable_name(p, v);
    print_line(p, "slc_at.range.checker->local(slc_at.range.checker, %u, \"%s\", %s, sizeof *%s);", v->id, v->name,
               name, name);
}

void print_barrier_check(printer *p, const char *frame) {
    put_lines(p,
              fill_in(p,
                      "if (slc_waiting) {\n"
                      "    $F *slc_first = slc_scratch, *slc_other = slc_scratch;\n"
                      "    while (slc_first->state < 0) slc_first++;\n"
                      "    while (slc_other < slc_frame && slc_other->state == slc_first->state) slc_other++;\n"
                      "    int slc_item = slc_other - ($F *)slc_scratch, slc_x = slc_item % slc_width;\n"
                      "    int slc_y = slc_item / slc_width % slc_height, slc_z = slc_item / slc_width / slc_height;\n"
                      "    if (slc_other < slc_frame)\n"
                      "        slc_at.range.checker->missed_barrier(slc_at.range.checker, "
                      "SLC_SITE(slc_first->site.file, slc_first->site.line));\n"
                      "}\n",
                      "F", &frame));
}
