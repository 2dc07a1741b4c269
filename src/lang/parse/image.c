/* The types of images and samplers, and the places where they may stand. */
#include "lang/image.h"

#include <string.h>

static const image_geometry geometries[] = {{"image1d_t", .dimensions = 1},
                                            {"image1d_buffer_t", 1, .is_buffer = true},
                                            {"image1d_array_t", 1, .is_array = true},
                                            {"image2d_t", .dimensions = 2},
                                            {"image2d_array_t", 2, .is_array = true},
                                            {"image2d_depth_t", 2, .is_depth = true},
                                            {"image2d_array_depth_t", 2, .is_array = true, .is_depth = true},
                                            {"image3d_t", .dimensions = 3}};

static const type *image_type(compiler *c, const image_geometry *geometry, image_access access) {
    type *pixels = arena_copy(c->memory, type_scalar(TYPE_UCHAR), sizeof *pixels);
    pixels->space = SPACE_GLOBAL;
    pixels->qualifiers = access == IMAGE_READ_ONLY ? QUALIFIER_CONST : 0;
    pixels->image = geometry;
    pixels->image_access = access;
    return type_pointer(c->memory, pixels);
}

void parse_image_word(compiler *c, const type **named, bool has_type, const token **access) {
    const token *word = c->next++;
    const char *spelling = word->name->text;
    if (*spelling != 'i' && *spelling != 's') {
        if (*access) error_at(c, word, "multiple access qualifiers");
        *access = word;
        return;
    }
    if (has_type) error_at(c, word, "cannot combine '%s' with the type before it", spelling);
    for (size_t i = 0; i < LENGTH_OF(geometries); i++)
        if (!strcmp(spelling, geometries[i].name)) *named = image_type(c, &geometries[i], IMAGE_READ_ONLY);
    if (*named) return;
    type *sampler = arena_copy(c->memory, type_scalar(TYPE_UINT), sizeof *sampler);
    sampler->is_sampler = true;
    *named = sampler;
}

const type *qualify_image(compiler *c, const type *t, const token *access) {
    if (!access) return t;
    if (!is_image(t)) error_at(c, access, "an access qualifier can only be used for an image");
    image_access found = IMAGE_READ_ONLY;
    while (found < IMAGE_READ_WRITE && !strstr(access->name->text, type_access_name(found))) found++;
    return image_type(c, t->element->image, found);
}

void check_not_image(compiler *c, const token *at, const type *t) {
    for (; t; t = t->element)
        if (is_image(t)) error_at(c, at, "type %s can only be used as a function's parameter", quote_type(c, t));
}

void add_layout_parameter(compiler *c, declarator *d) {
    parameter last = d->parameters.items[d->parameters.count - 1];
    check_not_image(c, last.at, last.type->element);
    if (is_image(last.type))
        LIST_ADD(&c->scratch, d->parameters, ((parameter){.at = last.at, .type = type_vector(TYPE_UINT, 8)}));
}

void add_layout_argument(compiler *c, const token *at, node_list *arguments) {
    const node *last = arguments->items[arguments->count - 1];
    if (!is_image(last->type)) return;
    const function *owner = c->inside ? c->inside->function : NULL;
    if (!owner || last->kind != NODE_VARIABLE || last->variable->id + 1 >= owner->parameter_count)
        error_at(c, at, "an image must be given by its parameter's name");
    LIST_ADD(&c->scratch, *arguments, node_variable(c->memory, owner->variables.items[last->variable->id + 1]));
}

void check_image_is_argument(compiler *c, const token *name, const type *t) {
    if (!is_image(t)) return;
    const token *before = name - 1, *after = name + 1;
    while (before->kind == '(' && after->kind == ')' && (before[-1].kind == '(' || before[-1].kind == ','))
        before--, after++;
    bool is_discarded = (before->kind == ')' && before[-1].kind == KEYWORD_VOID) || before->kind == KEYWORD_SIZEOF;
    if (is_discarded || ((before->kind == '(' || before->kind == ',') && (after->kind == ')' || after->kind == ',')))
        return;
    error_at(c, name, "an image can only be passed to a function");
}

void describe_image_parameter(compiler *c, const function *kernel, size_t index, lang_parameter *p) {
    const variable *v = kernel->variables.items[index], *before = index ? kernel->variables.items[index - 1] : v;
    p->is_sampler = v->type->is_sampler;
    if (is_image(v->type)) {
        p->image_axes = (uint8_t)image_axes(v->type->element->image);
        p->image = v->type->element->image->name;
        p->image_access = (uint8_t)v->type->element->image_access;
    } else if (is_image(before->type)) {
        p->is_layout = true;
        p->declaration = arena_format(c->memory, "the layout of %s", before->name);
    }
}
