/* Arithmetic on half, and the built-ins whose float forms would not do. builtins.h explains the notation.
 * A float has more than twice the digits of a half, so a sum, product, quotient or root that is rounded first to float
 * and then to half is still correctly rounded. */
#include "lang/builtins/builtins.h"

#define BITS(value) "as_ushort(" value ")"
#define FROM_BITS(value) "as_half((ushort)(" value "))"

/* clang-format off */
const builtin_row half_builtins[] = {
    {"__add", "T:TT", HALF, .body = "return (float)x + (float)y;", .ptx = "add.rn"},
    {"__subtract", "T:TT", HALF, .body = "return (float)x - (float)y;", .ptx = "sub.rn"},
    {"__multiply", "T:TT", HALF, .body = "return (float)x * (float)y;", .ptx = "mul.rn"},
    {"__divide", "T:TT", HALF, .body = "return (float)x / (float)y;"},
    {"__negate", "T:T", HALF, .body = "return " FROM_BITS(BITS("x") " ^ 0x8000") ";"},
    {"fabs", "T:T", HALF, .body = "return " FROM_BITS(BITS("x") " & 0x7fff") ";"},
    {"copysign", "T:TT", HALF, .body = "return " FROM_BITS(BITS("x") " & 0x7fff | " BITS("y") " & 0x8000") ";"},
    {"mad", "T:TTT", HALF, .body = "return (float)x * (float)y + (float)z;", .ptx = "fma.rn"},
    /* The product is exact. The sum is rounded to odd, so that the rounding to half sees that it was inexact. */
    {"fma", "T:TTT", HALF, .ptx = "fma.rn",
     .body = "float product = (float)x * (float)y, addend = z, sum = product + addend, part = sum - product;"
             "float error = (product - (sum - part)) + (addend - part);"
             "int bits = as_int(sum), is_inexact = (error < 0) | (error > 0);"
             "return as_float(is_inexact ? bits + ((bits ^ as_int(error)) >> 31) | 1 : bits);"},
    {"nextafter", "T:TT", HALF,
     .body = "int bits = x == 0 ? " BITS("y") " & 0x8000 | 1 : " BITS("x") " + ((x < y) == (x > 0) ? 1 : -1);"
             "return isunordered(x, y) ? x + y : x == y ? y : " FROM_BITS("bits") ";"},
    {"fract", "T:TP", HALF,
     .body = "float whole; half part = fract((float)x, &whole); *y = whole; return part == 1 ? 0x1.ffcp-1h : part;"},
    {"nan", "F:T", KIND(TYPE_USHORT), .body = "return " FROM_BITS("x & 0x1ff | 0x7e00") ";"},
    {"isnormal", "R:T", HALF, .body = "return (uint)((" BITS("x") " & 0x7fff) - 0x400) < 0x7800;"},

    {"convert_", "D:T", HALF, .body = "return convert_$D$suffix((float)x);"},
    /* An integer that a float would round is far past the largest half. */
    {"convert_", "D:T", INTEGERS, .destinations = HALF, .body = "return " FROM_BITS("__to_half((float)x, $mode)") ";"},
    {"convert_", "D:T", REALS, .destinations = HALF, .body = "return " FROM_BITS("__to_half(x, $mode)") ";"},
    {0}};
/* clang-format on */

/* ---- The other math functions, which call their float forms ---- */

const char *widened_body(compiler *c, const builtin_request *r) {
    const char *signature = r->row->signature, *arguments = "", *stores = "";
    const char *lanes = is_vector(r->type) ? "$N" : "";
    for (size_t i = 0; i < r->count; i++) {
        const char *name = &"x\0y\0z\0w\0v"[2 * i];
        char letter = signature[i + 2];
        if (letter == 'P') stores = arena_format(&c->scratch, "*%s = stored;", name);
        if (letter == 'T') name = arena_format(&c->scratch, "convert_float%s(%s)", lanes, name);
        arguments = arena_format(&c->scratch, "%s%s%s", arguments, i ? ", " : "", letter == 'P' ? "&stored" : name);
    }
    return arena_format(&c->scratch, "%s$%c result = convert_$%c(%s(%s)); %s return result;",
                        *stores ? "float stored; " : "", *signature, *signature, r->name, arguments, stores);
}

/* ---- NVIDIA's instructions, which take two lanes at once ---- */

const char *half_instructions(compiler *c, const builtin_request *r) {
    const char *operands = "xyz";
    size_t lanes = r->type->lanes, lane = 0;
    text *out = &c->buffer;
    text_format(out, lanes > 1 ? "slc_ushort%zu result;" : "ushort result;", lanes);
    for (; lane + 1 < lanes; lane += 2) {
        text_add(out, " asm(\"{.reg .b32 x, y, z;");
        for (size_t i = 0; i < r->count; i++)
            text_format(out, " mov.b32 %c, {%%%zu, %%%zu};", operands[i], 2 * i + 2, 2 * i + 3);
        text_format(out, " %s.f16x2 x, x, y%s; mov.b32 {%%0, %%1}, x;}\"", r->row->ptx, r->count > 2 ? ", z" : "");
        text_format(out, " : \"=h\"(result.s%zx), \"=h\"(result.s%zx)", lane, lane + 1);
        for (size_t i = 0; i < 2 * r->count; i++)
            text_format(out, "%s \"h\"(%c.s%zx)", i ? "," : " :", operands[i / 2], lane + i % 2);
        text_add(out, ");");
    }
    if (lane < lanes) {
        const char *last = lanes > 1 ? ".s2" : "";
        text_format(out, " asm(\"%s.f16 %%0, %%1, %%2%s;\" : \"=h\"(result%s)", r->row->ptx, r->count > 2 ? ", %3" : "",
                    last);
        for (size_t i = 0; i < r->count; i++) text_format(out, "%s \"h\"(%c%s)", i ? "," : " :", operands[i], last);
        text_add(out, ");");
    }
    return arena_format(c->memory, "%s return result;", buffer_take(c));
}
