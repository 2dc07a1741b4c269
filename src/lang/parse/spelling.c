/* What reflection tells of a kernel in the source's own words, which the tree has no other use for. */
#include "lang/parse/parser.h"

#include <string.h>

void parse_kernel_hint(compiler *c, const token *name, attributes *found) {
    const char *before = found->hints ? found->hints : "";
    long long sizes[3];
    if (strstr(name->name->text, "vec_type_hint")) {
        expect(c, '(');
        const char *hinted = type_describe(c->memory, parse_type_name(c), "");
        found->hints = arena_format(c->memory, "%.200s vec_type_hint(%.200s)", before, hinted);
    } else {
        for (size_t i = 0; i < 3; i++) {
            expect(c, i ? ',' : '(');
            sizes[i] = (long long)parse_integer_constant(c)->integer;
        }
        found->hints = arena_format(c->memory, "%.200s work_group_size_hint(%lld,%lld,%lld)", before, sizes[0],
                                    sizes[1], sizes[2]);
    }
    expect(c, ')');
}

static const char *spell_base(compiler *c, const parameter *p) {
    if (p->named && p->named->kind == TOKEN_NAME) return p->named->name->text;
    if (p->base->is_sampler) return "sampler_t";
    if (p->named && p->named[1].kind == TOKEN_NAME)
        return arena_format(c->memory, "%s %s", p->named->name->text, p->named[1].name->text);
    return type_describe(c->memory, type_plain(c->memory, p->base), "");
}

const char *spell_parameter_type(compiler *c, const parameter *p) {
    if (is_image(p->type)) return p->type->element->image->name;
    if (!p->base) return "slc_image";
    return arena_format(c->memory, "%s%s", spell_base(c, p), is_pointer(p->type) && !is_pointer(p->base) ? "*" : "");
}
