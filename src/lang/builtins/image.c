/* The image functions. Each call is checked here, and becomes a call to a built-in that is written for its geometry
 * and its kind of sampling, out of the steps in pixel.c. */
#include "lang/image.h"

#include "lang/builtins/builtins.h"

#include <stdlib.h>
#include <string.h>

enum { ORDER_LANE, TYPE_LANE, WIDTH_LANE }; /* of a layout; the height and the depth follow */

/* In one function. Each brings the code for every format, and takes the CPU's compiler a quarter of a second. */
enum { MOST_INLINED_CALLS = 3 };

/* A call of a read_image or write_image function. */
typedef struct image_call {
    const token *name;
    node *pixels, *layout;
    const image_geometry *geometry;
    image_access access;
    type_kind kind; /* of the colour's lanes */
} image_call;

static _Noreturn void refuse(compiler *c, const image_call *call, const char *why) {
    error_at(c, call->name, "no matching function for call to '%s' on %s: %s", call->name->name->text,
             quote_type(c, call->pixels->type), why);
}

static node *vector_function(compiler *c, const image_call *call, const char *name, node *value) {
    return call_builtin(c, call->name, name, 1, &value);
}

/* The call of a built-in that takes the image, three coordinates, and perhaps `last`. */
static node *call_with(compiler *c, const image_call *call, function *f, node *coordinates, node *last) {
    node *before = NULL, *arguments[MOST_IMAGE_PARAMETERS] = {call->pixels, call->layout};
    size_t count = 2;
    arguments[0] = NODE(c->memory, NODE_CAST, f->variables.items[0]->type, call->pixels);
    if (is_vector(coordinates->type)) coordinates = evaluate_once(c, coordinates, &before);
    for (size_t axis = 0; axis < 3; axis++) {
        node *value = axis >= image_axes(call->geometry) ? node_integer(c->memory, type_scalar(TYPE_INT), 0)
                      : is_vector(coordinates->type)     ? lane_of(c, coordinates, axis)
                                                         : coordinates;
        arguments[count++] = convert(c, value, f->variables.items[2 + axis]->type);
    }
    arguments[count] = last;
    if (++c->inside->image_calls > MOST_INLINED_CALLS) f = out_of_line(c, f);
    return sequence(c, before, call_function(c, f, arguments));
}

static node *check_coordinates(compiler *c, const image_call *call, node *given, bool may_be_floating) {
    size_t axes = image_axes(call->geometry);
    type_kind kind = may_be_floating && is_floating(given->type) ? TYPE_FLOAT : TYPE_INT;
    const type *wanted = type_vector(kind, axes == 3 ? 4 : axes);
    if (!is_number(given->type) || (is_vector(given->type) && !type_equal(given->type, wanted)))
        refuse(c, call, arena_format(&c->scratch, "its coordinates must be %s", quote_type(c, wanted)));
    return convert(c, given, wanted);
}

/* ---- Reading ---- */

/* The index along one axis of the pixel that is nearest, or of an array's layer. */
static const char *nearest_index(compiler *c, const image_geometry *g, size_t axis, bool is_floating_point) {
    const char *at = (const char *[]){"x", "y", "z"}[axis];
    const char *size = arena_format(&c->scratch, "image.s%zu", WIDTH_LANE + axis);
    if (axis >= image_axes(g)) return "0";
    if (axis == g->dimensions)
        return arena_format(
            &c->scratch, is_floating_point ? "__address(rint(__position(%s, %s, 0)), %s, 0)" : "__address(%s, %s, 0)",
            at, size, size);
    if (is_floating_point) at = arena_format(&c->scratch, "floor(__position(%s, %s, sampler))", at, size);
    return arena_format(&c->scratch, "__address(%s, %s, sampler)", at, size);
}

/* One loop over the 2, 4 or 8 pixels around a point, or over the one pixel if the sampler turns out not to filter. */
static const char *filtering_body(compiler *c, const image_geometry *g) {
    const char *start = "", *weight = "1", *index[3];
    for (size_t d = 0; d < 3; d++) {
        char at = "xyz"[d];
        size_t size = WIDTH_LANE + d;
        index[d] = nearest_index(c, g, d, true);
        if (d >= g->dimensions) continue;
        start = arena_format(&c->scratch,
                             "%s %c = __position(%c, image.s%zu, sampler) - (filters ? 0.5f : 0);"
                             "float first%zu = floor(%c), part%zu = filters ? %c - first%zu : 0;",
                             start, at, at, size, d, at, d, at, d);
        weight = arena_format(&c->scratch, "%s * (tap >> %zu & 1 ? part%zu : 1 - part%zu)", weight, d, d, d);
        index[d] =
            arena_format(&c->scratch, "__address((int)first%zu + (tap >> %zu & 1), image.s%zu, sampler)", d, d, size);
    }
    return arena_format(&c->scratch,
                        "bool filters = sampler & %d; %s float4 sum = -0.f;"
                        "for (int tap = 0; tap < (filters ? %d : 1); tap++)"
                        "    sum += %s * __read_floats(pixels, image, %s, %s, %s);"
                        "return sum;",
                        SLC_FILTER_LINEAR, start, 1 << g->dimensions, weight, index[0], index[1], index[2]);
}

static function *sampling_function(compiler *c, const image_call *call, const node *sampler, bool is_floating_point) {
    const image_geometry *g = call->geometry;
    bool gives_floats = call->kind != TYPE_INT && call->kind != TYPE_UINT;
    const char *fetch = gives_floats ? "read_floats" : "read_integers";
    char result = gives_floats ? 'F' : 'U';
    if (!sampler) return pixel_function(c, arena_format(&c->scratch, "__%s", fetch));
    bool may_filter =
        gives_floats && is_floating_point && (sampler->kind != NODE_INTEGER || sampler->integer & SLC_FILTER_LINEAR);
    const char *body =
        may_filter ? filtering_body(c, g)
                   : arena_format(&c->scratch, "return __%s(pixels, image, %s, %s, %s);", fetch,
                                  nearest_index(c, g, 0, is_floating_point), nearest_index(c, g, 1, is_floating_point),
                                  nearest_index(c, g, 2, is_floating_point));
    const char *name = arena_format(&c->scratch, "%s_%dd%s", may_filter ? "filter" : "nearest", g->dimensions,
                                    g->is_array ? "_array" : "");
    const char *signature =
        is_floating_point ? "p pixels L image f x f y f z u sampler" : "p pixels L image i x i y i z u sampler";
    return define_image_function(c, name, result, signature, body);
}

static node *check_read(compiler *c, const image_call *call, node *const *rest, size_t count) {
    if (count != 1 && count != 2) refuse(c, call, "it takes an image, perhaps a sampler, and coordinates");
    if (call->access == IMAGE_WRITE_ONLY) refuse(c, call, "that image cannot be read");
    if (count == 2 && (call->access == IMAGE_READ_WRITE || call->geometry->is_buffer))
        refuse(c, call, "that image is read without a sampler");
    if (count == 2 && (!is_integer(rest[0]->type) || is_vector(rest[0]->type)))
        refuse(c, call, "its second argument must be a sampler");
    node *sampler = count == 2 ? convert(c, rest[0], type_scalar(TYPE_UINT)) : NULL;
    node *coordinates = check_coordinates(c, call, rest[count - 1], sampler);
    function *f = sampling_function(c, call, sampler, is_floating(coordinates->type));
    node *color = call_with(c, call, f, coordinates, sampler);
    if (call->geometry->is_depth) return lane_of(c, color, 0);
    if (call->kind == TYPE_INT) return vector_function(c, call, "as_int4", color);
    return call->kind == TYPE_HALF ? vector_function(c, call, "convert_half4", color) : color;
}

/* ---- Writing ---- */

static node *check_write(compiler *c, const image_call *call, node *const *rest, size_t count) {
    if (count != 2) refuse(c, call, "it takes an image, coordinates and a colour");
    if (call->access == IMAGE_READ_ONLY) refuse(c, call, "that image cannot be written");
    node *coordinates = check_coordinates(c, call, rest[0], false);
    node *color = check_conversion(c, call->name, rest[1], type_vector(call->kind, call->geometry->is_depth ? 1 : 4));
    color = convert(c, color, type_vector(call->kind, 4));
    if (call->kind == TYPE_HALF) color = vector_function(c, call, "convert_float4", color);
    const char *step = call->kind == TYPE_INT    ? "__write_signed"
                       : call->kind == TYPE_UINT ? "__write_unsigned"
                                                 : "__write_floats";
    return call_with(c, call, pixel_function(c, step), coordinates, color);
}

/* ---- cl_intel_subgroups: each work-item moves one word of each of some rows ---- */

static node *check_block(compiler *c, const image_call *call, const char *suffix, node *const *rest, size_t count,
                         bool writes) {
    const type *t = type_vector(TYPE_UINT, *suffix ? strtoul(suffix, NULL, 10) : 1);
    if (!t || strcmp(call->geometry->name, "image2d_t") != 0 || count != 1U + writes ||
        call->access == (writes ? IMAGE_READ_ONLY : IMAGE_WRITE_ONLY))
        refuse(c, call, "it takes an image2d_t that allows it, coordinates in bytes, and any data");
    node *before = NULL, *lanes[MAX_LANES] = {0};
    node *at = evaluate_once(c, check_coordinates(c, call, rest[0], false), &before);
    node *data = writes ? evaluate_once(c, check_conversion(c, call->name, rest[1], t), &before) : NULL;
    for (size_t row = 0; row < t->lanes; row++) {
        node *down = NODE(
            c->memory, NODE_VECTOR, at->type, lane_of(c, at, 0),
            check_binary(c, call->name, '+', lane_of(c, at, 1), node_integer(c->memory, type_scalar(TYPE_INT), row)));
        lanes[row] = call_with(c, call, pixel_function(c, writes ? "__write_block" : "__read_block"), down,
                               data && is_vector(t) ? lane_of(c, data, row) : data);
        if (writes) before = sequence(c, before, lanes[row]);
    }
    use_feature(c, LANG_HAS_INTEL_SUB_GROUPS);
    return writes
               ? before
               : sequence(c, before, is_vector(t) ? node_make(c->memory, NODE_VECTOR, t, t->lanes, lanes) : lanes[0]);
}

/* ---- Questions ---- */

static node *field(compiler *c, const image_call *call, size_t lane, type_kind kind) {
    return NODE(c->memory, NODE_CAST, type_scalar(kind), lane_of(c, node_copy(c->memory, call->layout), lane));
}

static node *check_question(compiler *c, const image_call *call, const char *what) {
    static const char *const sizes[] = {"width", "height", "depth"};
    const image_geometry *g = call->geometry;
    if (!strcmp(what, "channel_order")) return field(c, call, ORDER_LANE, TYPE_INT);
    if (!strcmp(what, "channel_data_type")) return field(c, call, TYPE_LANE, TYPE_INT);
    if (!strcmp(what, "array_size") && g->is_array) return field(c, call, WIDTH_LANE + g->dimensions, TYPE_ULONG);
    node *lanes[4] = {[3] = node_integer(c->memory, type_scalar(TYPE_INT), 0)};
    for (size_t d = 0; d < g->dimensions && d < LENGTH_OF(sizes); d++) {
        lanes[d] = field(c, call, WIDTH_LANE + d, TYPE_INT);
        if (!strcmp(what, sizes[d])) return lanes[d];
    }
    if (strcmp(what, "dim") != 0 || g->dimensions == 1) refuse(c, call, "that image has no such property");
    size_t count = g->dimensions == 2 ? 2 : 4;
    return node_make(c->memory, NODE_VECTOR, type_vector(TYPE_INT, count), count, lanes);
}

static const char *after_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) ? NULL : name + strlen(prefix);
}

static type_kind kind_of(const char *suffix) {
    static const char *const suffixes[] = {"f", "h", "i", "ui"};
    static const type_kind kinds[] = {TYPE_FLOAT, TYPE_HALF, TYPE_INT, TYPE_UINT};
    for (size_t i = 0; suffix && i < LENGTH_OF(kinds); i++)
        if (!strcmp(suffix, suffixes[i])) return kinds[i];
    return TYPE_VOID;
}

node *check_image_call(compiler *c, const token *name, const node_list *arguments) {
    const char *spelling = name->name->text, *question = after_prefix(spelling, "get_image_");
    if (*spelling == '_') return c->inside && !c->inside->function->file ? check_pixel_call(c, name, arguments) : NULL;
    type_kind read = kind_of(after_prefix(spelling, "read_image")),
              written = kind_of(after_prefix(spelling, "write_image"));
    const char *block = arguments->count && is_image(arguments->items[0]->type)
                            ? after_prefix(spelling, "intel_sub_group_block_")
                            : NULL;
    if (block && !after_prefix(block, "read") && !after_prefix(block, "write")) block = NULL;
    if (!question && !read && !written && !block) {
        for (size_t i = 0; i < arguments->count; i++)
            if (is_image(arguments->items[i]->type)) error_at(c, name, "'%s' does not take an image", spelling);
        return NULL;
    }
    if (!arguments->count || !is_image(arguments->items[0]->type))
        error_at(c, name, "no matching function for call to '%s': its first argument must be an image", spelling);
    const type *pixels = arguments->items[0]->type->element;
    image_call call = {name,          arguments->items[0],  arguments->items[1],
                       pixels->image, pixels->image_access, read ? read : written};
    size_t count = arguments->count - 2;
    if (block)
        return check_block(c, &call, block + strcspn(block, "0123456789"), arguments->items + 2, count, *block == 'w');
    if (question && count) refuse(c, &call, "it takes only an image");
    if (question) return check_question(c, &call, question);
    if (call.geometry->is_depth && call.kind != TYPE_FLOAT) refuse(c, &call, "a depth image holds floats");
    return (read ? check_read : check_write)(c, &call, arguments->items + 2, count);
}
