#include "backends/fusion/proof_cache.h"

#include "base/mix.h"
#include "lang/access.h"

/* ---- What a proof depends on ---- */

/* Only a buffer argument has bounds that no integer changes. */
static bool may_overlap(const operation *one, size_t its, const operation *other, size_t others) {
    const argument *a = &operation_arguments(one)[its], *b = &operation_arguments(other)[others];
    uint64_t distance = operation_word(other, b->offset) - operation_word(one, a->offset);
    return a->kind != SLC_ARG_BUFFER || b->kind != SLC_ARG_BUFFER || distance < a->size || -distance < b->size;
}

/* Whether its accesses could conflict with another launch's, for some integers. */
static bool may_conflict(operation *const *launches, uint32_t count, uint32_t member, size_t parameter) {
    bool is_written = fusion_kernel_of(launches[member])->parameters[parameter].is_written;
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; i != member && k < launches[i]->argument_count; k++) {
            const lang_parameter *other = &fusion_kernel_of(launches[i])->parameters[k];
            if (other->kind == LANG_POINTER && (is_written || other->is_written) &&
                may_overlap(launches[member], parameter, launches[i], k))
                return true;
        }
    return false;
}

/* A kernel with temporaries in registers is specific to where they are used, and to which integers are equal. */
static void mark_inputs(operation *const *launches, const lang_fusion *chain, uint32_t member, unsigned char *mask) {
    const lang_summary *summary = fusion_kernel_of(launches[member])->summary;
    bool matters[FUSION_MOST_TERMS] = {0};
    for (const lang_access *each = summary->accesses; each < summary->accesses + summary->access_count; each++) {
        if (!chain->use_count && !may_conflict(launches, chain->count, member, each->parameter)) continue;
        matters[each->offset] = matters[each->guard] = true;
        for (size_t depth = 0; depth < LANG_LOOP_DEPTH; depth++) matters[each->loop_tests[depth]] = true;
    }
    for (size_t i = summary->term_count; i--;) {
        const lang_term *term = &summary->terms[i];
        if (!matters[i]) continue;
        for (size_t k = 0; k < 3; k++) matters[term->operands[k]] = true;
        if (term->kind == TERM_ARGUMENT) memset(mask + term->value, UINT8_MAX, term->size);
    }
}

/* ---- Finding one ---- */

static uint64_t key_of(const proof_cache *known, operation *const *launches, uint32_t count) {
    const unsigned char *mask = known->mask;
    uint64_t key = 0;
    for (uint32_t i = 0; i < count; mask += launches[i++]->block_size) {
        const operation *each = launches[i];
        const lang_summary *summary = fusion_kernel_of(each)->summary;
        key = mix(key, each->launch.dimensions);
        for (size_t d = 0; d < 3; d++) key = mix(mix(key, each->launch.size[d]), each->launch.offset[d]);
        for (const lang_input *input = summary->inputs; input < summary->inputs + summary->input_count; input++) {
            uint64_t marked;
            memcpy(&marked, mask + input->offset, sizeof marked);
            key = mix(key, operation_word(each, input->offset) & marked);
        }
        for (size_t k = 0; k < each->argument_count; k++) {
            const argument *given = &operation_arguments(each)[k];
            if (fusion_kernel_of(each)->parameters[k].kind == LANG_POINTER)
                key = mix(mix(mix(key, operation_word(each, given->offset)), given->size),
                          (uint64_t)given->span << 16 | given->kind);
        }
    }
    return key;
}

/* The mask only grows. So launches that give an earlier proof's key agree with that one's in all that it needed. */
uint8_t *proof_cache_find(proof_cache *known, operation *const *launches, const lang_fusion *chain) {
    uint64_t key = key_of(known, launches, chain->count);
    for (size_t i = 0; i < FUSION_PROOFS; i++)
        if (known->verdicts[i] && known->keys[i] == key) return &known->verdicts[i];
    unsigned char *mask = known->mask;
    for (uint32_t i = 0; i < chain->count; mask += launches[i++]->block_size) mark_inputs(launches, chain, i, mask);
    size_t at = known->next++ % FUSION_PROOFS;
    known->keys[at] = key_of(known, launches, chain->count);
    known->verdicts[at] = FUSION_UNRELATED;
    return &known->verdicts[at];
}
