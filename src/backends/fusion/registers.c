#include "backends/fusion/registers.h"

/* ---- Temporaries ---- */

/* A compiler that cannot tell two parameters apart must load again what it has stored. In registers it would see the
 * stored value, which might be a constant (lang/emit/fused.c). */
static bool may_reload(const lang_kernel *kernel, size_t parameter) {
    size_t written = 0;
    for (size_t k = 0; k < kernel->parameter_count; k++) written += kernel->parameters[k].is_written;
    return written > 1 && kernel->parameters[parameter].is_written && kernel->parameters[parameter].is_read;
}

/* Adds the launch's uses of a temporary that `like` begins, and gives false if it cannot be in registers. */
static bool add_uses(const operation *launch, uint64_t address, size_t size, lang_register_use like,
                     lang_fusion *chain) {
    size_t found = 0;
    bool is_written = false;
    for (size_t k = 0; k < launch->argument_count; k++) {
        const argument *given = &operation_arguments(launch)[k];
        if (!argument_points_into(launch, given, address, size)) continue;
        if (operation_word(launch, given->offset) != address || k > UINT8_MAX ||
            may_reload(fusion_kernel_of(launch), k) || chain->use_count == LANG_MOST_REGISTER_USES)
            return false;
        like.parameter = (uint8_t)k;
        chain->uses[chain->use_count++] = like;
        is_written |= fusion_kernel_of(launch)->parameters[k].is_written;
        found++;
    }
    return !is_written || found == 1;
}

/* Adds the uses of the temporary that a member's argument discards, or none. */
static void add_array(const fuser *of, operation *const *launches, uint8_t member, size_t parameter,
                      lang_fusion *chain) {
    const argument *given = &operation_arguments(launches[member])[parameter];
    if (!given->span || member + given->span >= chain->tail) return;
    uint64_t address = operation_word(launches[member], given->offset);
    size_t size = fusion_bytes_owned(of, launches + member, given->span + 1U, address, given->size);
    if (!size || size > LANG_MOST_REGISTER_BYTES) return;
    lang_register_use like = {member, .size = (uint8_t)size, .first = chain->use_count};
    while (like.member <= member + given->span && add_uses(launches[like.member], address, given->size, like, chain))
        like.member++;
    if (like.member > member + given->span) return;
    memset(chain->uses + like.first, 0, (size_t)(chain->use_count - like.first) * sizeof like);
    chain->use_count = like.first;
}

static bool has_short_line(const operation *launch) {
    return launch->launch.dimensions == 1 && !launch->launch.offset[0] && launch->launch.size[0] <= INT32_MAX;
}

/* ---- Repeated arguments ---- */

static bool is_in_registers(const lang_fusion *chain, size_t member, size_t parameter) {
    for (size_t i = 0; i < chain->use_count; i++)
        if (chain->uses[i].member == member && chain->uses[i].parameter == parameter) return true;
    return false;
}

/* Other integers than the summary's inputs may well differ at the next launch, and share no work. */
static bool may_repeat(operation *const *launches, const lang_fusion *chain, size_t member, size_t parameter) {
    const lang_kernel *kernel = fusion_kernel_of(launches[member]);
    const lang_parameter *given = &kernel->parameters[parameter];
    if (given->kind == LANG_POINTER) return !is_in_registers(chain, member, parameter);
    for (size_t i = 0; given->kind == LANG_INTEGER && i < kernel->summary->input_count; i++)
        if (kernel->summary->inputs[i].offset == given->offset) return true;
    return false;
}

static bool does_repeat(operation *const *launches, lang_repeat asked) {
    return fusion_arguments_equal(launches[asked.member], asked.parameter, launches[asked.first_member],
                                  asked.first_parameter);
}

/* It looks back only as far as the last store to memory, past which a compiler must not see one address. */
static void add_repeat(operation *const *launches, uint8_t member, uint8_t parameter, uint8_t since,
                       lang_fusion *chain) {
    if (!may_repeat(launches, chain, member, parameter) || chain->repeat_count == LANG_MOST_REPEATS) return;
    bool is_pointer = fusion_kernel_of(launches[member])->parameters[parameter].kind == LANG_POINTER;
    for (lang_repeat found = {member, parameter, is_pointer ? since : 0, 0}; found.first_member < member;
         found.first_member++)
        for (size_t k = 0; k < launches[found.first_member]->argument_count && k <= UINT8_MAX; k++) {
            found.first_parameter = (uint8_t)k;
            if (!does_repeat(launches, found) || !may_repeat(launches, chain, found.first_member, k)) continue;
            chain->repeats[chain->repeat_count++] = found;
            return;
        }
}

static bool stores_to_memory(const operation *launch, const lang_fusion *chain, size_t member) {
    for (size_t k = 0; k < launch->argument_count; k++)
        if (fusion_kernel_of(launch)->parameters[k].is_written && !is_in_registers(chain, member, k)) return true;
    return false;
}

/* ---- The whole ---- */

void registers_choose(const fuser *of, operation *const *launches, lang_fusion *chain) {
    for (uint8_t i = 0; has_short_line(launches[0]) && i < chain->tail; i++)
        for (size_t k = 0; k < launches[i]->argument_count; k++) add_array(of, launches, i, k, chain);
    for (uint8_t i = 0, since = 0; chain->use_count && i < chain->tail; i++) {
        if (stores_to_memory(launches[i], chain, i)) since = i + 1;
        for (size_t k = 0; k < launches[i]->argument_count && k <= UINT8_MAX; k++)
            add_repeat(launches, i, (uint8_t)k, since, chain);
    }
}

bool registers_hold(const fuser *of, operation *const *launches, const lang_fusion *chain) {
    for (size_t i = 0; i < chain->repeat_count; i++)
        if (!does_repeat(launches, chain->repeats[i])) return false;
    lang_fusion now = {.count = chain->count, .tail = chain->tail};
    for (size_t i = 0; has_short_line(launches[0]) && i < chain->use_count; i++)
        if (chain->uses[i].first == i) add_array(of, launches, chain->uses[i].member, chain->uses[i].parameter, &now);
    return now.use_count == chain->use_count && !memcmp(now.uses, chain->uses, sizeof now.uses);
}
