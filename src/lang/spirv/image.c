/* Images and samplers. OpenCL C can only pass those on by name, so a variable or a copy of one is just its text. */
#include "lang/spirv/reader.h"

void declare_opaque(reader *r, const instruction *in, spirv_type *t) {
    static const char *const ACCESSES[] = {"read_only", "write_only", "read_write"};
    t->is_opaque = true;
    if (in->op != SpvOpTypeImage) {
        t->name = in->op == SpvOpTypeSampler ? "sampler_t" : "sampled_image_t";
        return;
    }
    uint32_t geometry = operand(r, in, 2), access = in->count > 8 ? in->operands[8] : SpvAccessQualifierReadOnly;
    bool is_depth = operand(r, in, 3) == 1, is_array = operand(r, in, 4), is_buffer = geometry == SpvDimBuffer;
    if ((geometry > SpvDim3D && !is_buffer) || operand(r, in, 5) || access >= LENGTH_OF(ACCESSES)) return;
    t->dimensions = is_buffer ? 1 : geometry + 1;
    t->name = spell(r, "%s image%ud%s%s%s_t", ACCESSES[access], t->dimensions, is_buffer ? "_buffer" : "",
                    is_array ? "_array" : "", is_depth ? "_depth" : "");
}

const char *sampler_text(reader *r, const instruction *in) {
    return spell(r, "(%" PRIu32 " * CLK_ADDRESS_CLAMP_TO_EDGE | %s | %s)", operand(r, in, 2) & 7,
                 operand(r, in, 3) ? "CLK_NORMALIZED_COORDS_TRUE" : "CLK_NORMALIZED_COORDS_FALSE",
                 operand(r, in, 4) ? "CLK_FILTER_LINEAR" : "CLK_FILTER_NEAREST");
}

/* A variable that holds an image or a sampler, as unoptimized code makes for each parameter. */
static definition *holder_at(reader *r, const instruction *in, uint32_t index) {
    definition *root = value_at(r, in, index)->root;
    return root && root->type->element->is_opaque ? root : NULL;
}

static const char *coordinates(reader *r, const instruction *in, uint32_t index) {
    const definition *at = value_at(r, in, index);
    if (scalar_of(at->type)->kind == SpvOpTypeFloat) return text_of(r, at);
    return spell(r, "as_%s(%s)", signed_name(r, at->type), text_of(r, at));
}

/* The image's own format says whether its integers have a sign, which matters only to a write. */
static const char *suffix_for(const spirv_type *pixel) {
    return scalar_of(pixel)->kind != SpvOpTypeFloat ? "ui" : scalar_of(pixel)->width == 16 ? "h" : "f";
}

static void write_pixel(reader *r, const instruction *in) {
    const char *image = text_at(r, in, 0), *at = coordinates(r, in, 1), *pixel = text_at(r, in, 2);
    const char *suffix = suffix_for(value_at(r, in, 2)->type);
    if (*suffix == 'u')
        add_statement(
            r, "if (get_image_channel_data_type(%s) < CLK_UNSIGNED_INT8) write_imagei(%s, %s, as_int4(%s)); else",
            image, image, at, pixel);
    add_statement(r, "write_image%s(%s, %s, %s);", suffix, image, at, pixel);
}

static void read_size(reader *r, const instruction *in) {
    static const char *const AXES[] = {"width", "height", "depth"};
    const spirv_type *t = type_at(r, in, 0);
    const definition *image = value_at(r, in, 2);
    const char *lanes[16] = {0};
    for (size_t i = 0; i < lanes_of(t); i++)
        lanes[i] =
            spell(r, "(%s)get_image_%s(%s)", scalar_of(t)->name,
                  i < image->type->dimensions && i < LENGTH_OF(AXES) ? AXES[i] : "array_size", text_of(r, image));
    define_result(r, in, join_lanes(r, t, lanes));
}

bool read_image(reader *r, const instruction *in) {
    definition *holder;
    const char *value;
    switch (in->op) {
    case SpvOpStore:
        if (!(holder = holder_at(r, in, 0))) return false;
        value = text_at(r, in, 1);
        if (holder->held && strcmp(holder->held, value) != 0)
            refuse(r, "a variable can hold only one image or sampler");
        holder->held = value;
        return true;
    case SpvOpLoad:
        if (!(holder = holder_at(r, in, 2))) return false;
        if (!(value = holder->held)) refuse(r, "its variable has not been given an image or a sampler");
        break;
    case SpvOpSampledImage: value = spell(r, "%s, %s", text_at(r, in, 2), text_at(r, in, 3)); break;
    case SpvOpImageRead:
    case SpvOpImageSampleExplicitLod:
        value =
            spell(r, "read_image%s(%s, %s)", suffix_for(type_at(r, in, 0)), text_at(r, in, 2), coordinates(r, in, 3));
        break;
    case SpvOpImageWrite: write_pixel(r, in); return true;
    case SpvOpImageQueryFormat:
        value = spell(r, "get_image_channel_data_type(%s) - CLK_SNORM_INT8", text_at(r, in, 2));
        break;
    case SpvOpImageQueryOrder: value = spell(r, "get_image_channel_order(%s) - CLK_R", text_at(r, in, 2)); break;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod: read_size(r, in); return true;
    default: return false;
    }
    define_result(r, in, value);
    return true;
}
