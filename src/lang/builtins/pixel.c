/* Pixels in memory, and the steps of sampling: the OpenCL C that the image functions are made of.
 *
 * The format is known only at the launch, so it is found by branches that all work-items take alike. Each step is kept
 * short, since it is inlined at every call. The constants are those of sluice.h, and the rules those of the OpenCL
 * specification's chapter "Image Addressing and Filtering". */
#include "lang/builtins/builtins.h"
#include "lang/image.h"

#include <string.h>

/* The fields of slc_image. */
#define ORDER "image.s0"
#define TYPE "image.s1"
#define PIXEL_SIZE "image.s5"

#define IS_INSIDE "((uint)x < image.s2 & (uint)y < image.s3 & (uint)z < image.s4)"
#define PIXEL(type) "((global " type " *)(pixels + (ulong)z * image.s7 + (ulong)y * image.s6))[x]"

/* clang-format off */
#define A "0x10B1"
#define RG "0x10B2"
#define RA "0x10B3"
#define RGBA "0x10B5"
#define BGRA "0x10B6"
#define ARGB "0x10B7"
#define INTENSITY "0x10B8"
#define LUMINANCE "0x10B9"
#define SNORM8 "0x10D0"
#define UNORM8 "0x10D2"
#define UNORM16 "0x10D3"
#define HALF_FLOAT "0x10DD"

/* Sets of channel types, as a bit for each from SNORM8 on. */
#define TYPE_IN(set) "(" set " >> (" TYPE " & 15) & 1)"
#define IS_SIGNED TYPE_IN("0x0383")
#define BITS "(" TYPE_IN("0x0485") " ? 8 : " TYPE_IN("0x290A") " ? 16 : 32)"
#define LARGEST "(0xFFFFFFFFu >> (32 - " BITS " + " IS_SIGNED "))"

static const struct {
    const char *name;
    char result;
    const char *signature, *body;
} steps[] = {
    /* A pixel's channels in memory's order, extended to 32 bits. Zeros outside the image give its border colour. */
    {"__load_channels", 'U', "p pixels L image i x i y i z",
     "uint4 c = 0;"
     "if (" IS_INSIDE ") {"
     "    if (" PIXEL_SIZE " == 16) c = " PIXEL("uint4") ";"
     "    else if (" PIXEL_SIZE " == 4) c.x = " PIXEL("uint") ";"
     "    else if (" PIXEL_SIZE " == 8) c.xy = " PIXEL("uint2") ";"
     "    else if (" PIXEL_SIZE " == 1) c.x = " PIXEL("uchar") ";"
     "    else c.x = " PIXEL("ushort") ";"
     "}"
     "uint bits = " BITS ";"
     "if (bits == 32) return c;"
     "c = bits == 8 ? (uint4)(c.x << 24, c.x << 16, c.x << 8, c.x) : (uint4)(c.x << 16, c.x, c.y << 16, c.y);"
     "return " IS_SIGNED " ? as_uint4(as_int4(c) >> (32 - bits)) : c >> (32 - bits);"},
    {"__store_channels", 'v', "P pixels L image i x i y i z U c",
     "uint bits = " BITS ";"
     "if (bits == 8) c.x = c.x & 0xFF | (c.y & 0xFF) << 8 | (c.z & 0xFF) << 16 | c.w << 24;"
     "else if (bits == 16) c.xy = (uint2)(c.x & 0xFFFF | c.y << 16, c.z & 0xFFFF | c.w << 16);"
     "if (" IS_INSIDE ") {"
     "    if (" PIXEL_SIZE " == 16) " PIXEL("uint4") " = c;"
     "    else if (" PIXEL_SIZE " == 4) " PIXEL("uint") " = c.x;"
     "    else if (" PIXEL_SIZE " == 8) " PIXEL("uint2") " = c.xy;"
     "    else if (" PIXEL_SIZE " == 1) " PIXEL("uchar") " = c.x;"
     "    else " PIXEL("ushort") " = c.x;"
     "}"},

    /* From memory's order to RGBA, and back. `one` is the bits of an alpha that the pixel lacks. */
    {"__to_rgba", 'U', "L image U c u one",
     "if (" ORDER " == " RGBA ") return c;"
     "if (" ORDER " == " BGRA ") return c.zyxw;"
     "if (" ORDER " == " ARGB ") return c.yzwx;"
     "bool is_grey = " ORDER " == " INTENSITY " | " ORDER " == " LUMINANCE ";"
     "uint alpha = " ORDER " == " RA " ? c.y : " ORDER " == " A " | " ORDER " == " INTENSITY " ? c.x : one;"
     "return (uint4)(" ORDER " == " A " ? 0 : c.x, is_grey ? c.x : " ORDER " == " RG " ? c.y : 0, is_grey ? c.x : 0, alpha);"},
    {"__from_rgba", 'U', "L image U c",
     "if (" ORDER " == " BGRA ") return c.zyxw;"
     "if (" ORDER " == " ARGB ") return c.wxyz;"
     "return (uint4)(" ORDER " == " A " ? c.w : c.x, " ORDER " == " RA " ? c.w : c.y, c.z, c.w);"},

    {"__read_integers", 'U', "p pixels L image i x i y i z",
     "return __to_rgba(image, __load_channels(pixels, image, x, y, z), 1);"},
    /* Each of these reciprocals gives exactly 1 for the largest value, which a driver's division need not. */
    {"__read_floats", 'F', "p pixels L image i x i y i z",
     "uint4 c = __load_channels(pixels, image, x, y, z);"
     "if (" TYPE " == " HALF_FLOAT ") {"
     "    c = as_uint4((float4)(__from_half(c.x), __from_half(c.y), __from_half(c.z), __from_half(c.w)));"
     "} else if (" TYPE " <= " UNORM16 ") {"
     "    float step = " TYPE " == " UNORM8 " ? 1 / 255.f : " TYPE " == " UNORM16 " ? 1 / 65535.f"
     "               : " TYPE " == " SNORM8 " ? 1 / 127.f : 1 / 32767.f;"
     "    c = as_uint4(max(convert_float4(as_int4(c)) * step, -1.f));"
     "}"
     "return as_float4(__to_rgba(image, c, 0x3F800000));"},

    {"__write_unsigned", 'v', "P pixels L image i x i y i z U c",
     "if (" BITS " < 32) c = min(c, " LARGEST ");"
     "__store_channels(pixels, image, x, y, z, __from_rgba(image, c));"},
    {"__write_signed", 'v', "P pixels L image i x i y i z I c",
     "int largest = " LARGEST ";"
     "if (" BITS " < 32) c = clamp(c, " IS_SIGNED " ? ~largest : 0, largest);"
     "__store_channels(pixels, image, x, y, z, __from_rgba(image, as_uint4(c)));"},
    {"__write_floats", 'v', "P pixels L image i x i y i z F color",
     "uint4 c = as_uint4(color);"
     "if (" TYPE " == " HALF_FLOAT ") {"
     "    c = (uint4)(__to_half(color.x, 0), __to_half(color.y, 0), __to_half(color.z, 0), __to_half(color.w, 0));"
     "} else if (" TYPE " <= " UNORM16 ") {"
     "    float largest = (int)" LARGEST ";"
     "    color = select(color * largest, (float4)0, isnan(color));"
     "    c = as_uint4(convert_int4(rint(clamp(color, " IS_SIGNED " ? -largest - 1 : 0, largest))));"
     "}"
     "__store_channels(pixels, image, x, y, z, __from_rgba(image, c));"},

    /* A word for each work-item of a sub-group, from byte x on. Rows need not be aligned to words. */
    {"__read_block", 'u', "p pixels L image i x i y i z",
     "x = clamp(x + 4 * (int)get_sub_group_local_id(), 0, (int)(image.s2 * " PIXEL_SIZE ") - 4);"
     "return as_uint(vload4(0, pixels + (ulong)clamp(y, 0, (int)image.s3 - 1) * image.s6 + max(x, 0)));"},
    {"__write_block", 'v', "P pixels L image i x i y i z u word",
     "x += 4 * get_sub_group_local_id();"
     "if (x >= 0 && x + 4u <= image.s2 * " PIXEL_SIZE " && (uint)y < image.s3) vstore4(as_uchar4(word), 0, pixels + (ulong)y * image.s6 + x);"},

    /* A coordinate in pixels, after repeating or mirroring, and near enough to the image to fit an int. */
    {"__position", 'f', "f at i size u sampler",
     "if ((sampler & 14) == 6) at -= floor(at);"
     "else if ((sampler & 14) == 8) at = fabs(at - 2 * rint(0.5f * at));"
     "if (sampler & 1) at *= size;"
     "return at > -2 ? min(at, size + 2.f) : -2;"},
    /* The pixel for an index, which stays outside only where the sampler asks for the border colour. */
    {"__address", 'i', "i at i size u sampler",
     "if ((sampler & 14) == 4) return at;"
     "if ((sampler & 14) == 6) return at < 0 ? at + size : at >= size ? at - size : at;"
     "return clamp(at, 0, size - 1);"},
};
/* clang-format on */

static const type *type_of(compiler *c, char letter) {
    static const char scalars[] = "iuf", fours[] = "IUF";
    static const type_kind kinds[] = {TYPE_INT, TYPE_UINT, TYPE_FLOAT};
    if (letter == 'p' || letter == 'P')
        return type_pointer(c->memory, type_qualify(c->memory, type_scalar(TYPE_UCHAR), 0, SPACE_GLOBAL));
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        if (letter == scalars[i] || letter == fours[i]) return type_vector(kinds[i], letter == fours[i] ? 4 : 1);
    return letter == 'L' ? type_vector(TYPE_UINT, 8) : type_scalar(TYPE_VOID);
}

function *define_image_function(compiler *c, const char *name, char result, const char *signature, const char *body) {
    const type *types[MOST_IMAGE_PARAMETERS];
    const char *names[MOST_IMAGE_PARAMETERS];
    size_t count = 0;
    for (const char *at = signature; *at; at += strspn(at, " "), count++) {
        int size = (int)strcspn(at + 2, " ");
        types[count] = type_of(c, *at);
        names[count] = arena_format(c->memory, "%.*s", size, at + 2);
        at += 2 + size;
    }
    function *f = find_instance(c, name, type_of(c, result), count, types);
    if (f->called_at) return f;
    f->called_at = c->next;
    for (size_t i = 0; i < count; i++) f->variables.items[i]->name = names[i];
    add_pending_body(c, f, body);
    return f;
}

function *pixel_function(compiler *c, const char *name) {
    for (size_t i = 0; i < LENGTH_OF(steps); i++)
        if (!strcmp(name, steps[i].name))
            return define_image_function(c, name, steps[i].result, steps[i].signature, steps[i].body);
    return NULL;
}

node *check_pixel_call(compiler *c, const token *name, const node_list *arguments) {
    function *f = pixel_function(c, name->name->text);
    if (!f) return NULL;
    for (size_t i = 0; i < arguments->count; i++)
        arguments->items[i] = convert(c, arguments->items[i], f->variables.items[i]->type);
    return call_function(c, f, arguments->items);
}
