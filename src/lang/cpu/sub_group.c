/* Sub-groups on the CPU. A gang is one, so its work-items exchange values between the lanes of a vector.
 *
 * Work-items that run one by one yield at each exchange, as at a barrier, having left their value in their frame. Of a
 * sub-group's, those that wait at the earliest exchange in the text then go on together. That is the order in which a
 * gang takes branches, given that a loop ends each turn with an exchange (inline.c). */
#include "lang/cpu/gang.h"

/* ---- One by one ---- */

void print_sub_group_prelude(printer *p) {
    put(p,
        "#define slc_offer(T, ...) ((union { T value; ulong bits; }){.value = (__VA_ARGS__)}.bits)\n"
        "#define slc_sub_shuffle(T, lane) ((union { T value; ulong bits; }){.bits = slc_offers[(lane) % "
        "slc_at.sub_group]}.value)\n"
        "#define slc_sub_ballot() ({ ulong slc_votes = 0; \\\n"
        "    for (uint slc_i = 0; slc_i < slc_at.sub_group; slc_i++) slc_votes |= (ulong)((uint)slc_offers[slc_i] != "
        "0) << slc_i; \\\n"
        "    slc_votes & slc_active; })\n");
}

void open_sub_groups(printer *p, const cpu_version *version) {
    const char *frame = frame_name(p, version);
    print_line(p, "const uint slc_items = slc_width * slc_height * slc_depth;");
    open_brace(p, "for (uint slc_first = 0; slc_first < slc_items; slc_first += slc_at.sub_group) ");
    put_lines(p, fill_in(p,
                         "$F *const slc_frames = ($F *)slc_scratch + slc_first;\n"
                         "const uint slc_count = slc_items - slc_first < slc_at.sub_group ? slc_items - slc_first : "
                         "slc_at.sub_group;\n"
                         "ulong slc_offers[64] = {0};\n",
                         "F", &frame));
    print_checked_step(p, LANG_SUB_GROUP);
    open_brace(
        p, "for (ulong slc_active = ~0UL >> (64 - slc_count), slc_resumes = slc_round; slc_active; slc_resumes = 1) ");
    print_checked_step(p, LANG_EXCHANGE);
    open_brace(p, "for (ulong slc_rest = slc_active; slc_rest; slc_rest &= slc_rest - 1) ");
    put_lines(p, "const uint slc_linear = slc_first + __builtin_ctzl(slc_rest);\n"
                 "const int slc_x = slc_linear % slc_width, slc_y = slc_linear / slc_width % slc_height;\n"
                 "const int slc_z = slc_linear / slc_width / slc_height;\n"
                 "slc_frame = slc_frames + (slc_linear - slc_first);\n"
                 "slc_frame->exchanges = 0;\n");
}

void close_sub_groups(printer *p) {
    close_brace(p);
    put_lines(p, "int slc_earliest = 1 << 30;\n"
                 "slc_active = 0;\n"
                 "for (uint slc_lane = 0; slc_lane < slc_count; slc_lane++) {\n"
                 "    if (!slc_frames[slc_lane].exchanges || slc_frames[slc_lane].state > slc_earliest) continue;\n"
                 "    if (slc_frames[slc_lane].state < slc_earliest) slc_earliest = slc_frames[slc_lane].state, "
                 "slc_active = 0;\n"
                 "    slc_active |= 1UL << slc_lane, slc_offers[slc_lane] = slc_frames[slc_lane].offer;\n"
                 "}\n");
    close_brace(p);
    close_brace(p);
    print_line(p, "slc_frame = (__typeof__(slc_frame))slc_scratch + slc_items;");
}

void print_exchange(printer *p, const node *barrier) {
    const node *offered = barrier->child[0]->child[0];
    uint32_t number = barrier->notes->barrier;
    begin_line(p);
    put_format(p, "slc_frame->offer = slc_offer(%s, ", declaration(p, type_plain(&p->memory, offered->type), ""));
    print_expression(p, offered);
    put_format(p, "), slc_frame->exchanges = 1, slc_frame->state = %u; goto slc_next; slc_resume_%u:;", number, number);
    end_line(p);
}

/* ---- In a gang ---- */

value permute_lanes(gang *g, value v, value from) {
    if (is_uniform(v)) return v;
    from = gang_arithmetic(g, '&', from, known_value(g, TYPE_UINT, g->lanes - 1));
    v = copy_value(g, v);
    if (is_uniform(from)) return define_uniform(g, v.kind, in_lane(g, v, from.text));
    v = gang_spread(g, v);
    from = gang_spread(g, from);
    if (type_bits(type_scalar(v.kind)) == 64) from = convert_value(g, from, TYPE_ULONG);
    const char *each = for_lanes(g, in_lane(g, v, in_lane(g, from, "$l")));
    return define_varying(g, v.kind,
                          format(g, "slc_permute(%s, %s, %s, %s)", vector_type(g, v.kind), v.text, from.text, each));
}

value evaluate_exchange(gang *g, const node *n) {
    const char *active = bits_of(g, g->region->mask);
    charge(g, 2, 8);
    if (n->op == SUB_GROUP_BALLOT) {
        value votes = mask_of(g, evaluate_truth(g, n->child[0]));
        return define_uniform(g, TYPE_ULONG, format(g, "%s & %s", bits_of(g, votes.text), active));
    }
    if (n->op != SUB_GROUP_SHUFFLE && n->op != SUB_GROUP_UNIFORM) return define_uniform(g, TYPE_ULONG, active);
    value v = gang_evaluate(g, n->child[0]).leaf[0];
    return permute_lanes(g, v,
                         n->op == SUB_GROUP_SHUFFLE
                             ? gang_evaluate(g, n->child[1]).leaf[0]
                             : define_uniform(g, TYPE_UINT, format(g, "__builtin_ctz(%s)", active)));
}
