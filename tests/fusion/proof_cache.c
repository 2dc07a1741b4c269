/* Which patches make a chain need a new proof. */
#include "backends/fusion/proof_cache.h"

#include "../lang/compiling.h"

enum { ITEMS = 256, BYTES = 4096, X = 0x10000, Y = 0x20000, Z = 0x30000, TABLE = 0x40000 };

typedef struct block {
    alignas(16) uint64_t out;
    uint64_t in, table;
    alignas(8) int32_t shift, row;
} block;

typedef struct chain {
    backend_kernel kernel;
    operation *launches[2];
    lang_fusion fusion;
    proof_cache known;
} chain;

static block *block_of(const chain *of, size_t member) { return (block *)(void *)of->launches[member]->data; }

static argument *table_of(const chain *of, size_t member) {
    return (argument *)&operation_arguments(of->launches[member])[2];
}

static operation *make_launch(backend_kernel *kernel, block given) {
    const lang_kernel *checked = kernel->checked;
    operation *made = test_memory(sizeof *made + sizeof given + checked->parameter_count * sizeof(argument));
    *made = (operation){.kind = OPERATION_LAUNCH,
                        .argument_count = (uint16_t)checked->parameter_count,
                        .block_size = sizeof given,
                        .launch = {kernel, {ITEMS, 1, 1}, .group = {ITEMS, 1, 1}, .dimensions = 1}};
    CHECK_EQ(checked->parameters[4].offset, offsetof(block, row));
    memcpy(made->data, &given, sizeof given);
    argument *each = (argument *)operation_arguments(made);
    for (const lang_parameter *p = checked->parameters; p < checked->parameters + checked->parameter_count; p++)
        *each++ = p->kind == LANG_POINTER ? (argument){BYTES, (uint32_t)p->offset, .kind = SLC_ARG_BUFFER}
                                          : (argument){p->size, (uint32_t)p->offset, .kind = SLC_ARG_SCALAR};
    return made;
}

/* From X to Y, and from Y to Z. */
static chain *make_chain(const char *body) {
    chain *made = test_memory(sizeof *made);
    const char *head =
        "kernel void k(global int *out, global const int *in, global const int *table, int shift, int row)";
    made->kernel.checked = lang_kernel_at(compiled(test_format("%s { int i = get_global_id(0); %s }", head, body)), 0);
    made->launches[0] = make_launch(&made->kernel, (block){Y, X, TABLE, 0, 0});
    made->launches[1] = make_launch(&made->kernel, (block){Z, Y, TABLE, 0, 0});
    made->fusion.count = 2;
    made->known.mask = test_memory(2 * sizeof(block));
    return made;
}

static bool needs_proof(chain *of) {
    uint8_t *verdict = proof_cache_find(&of->known, of->launches, &of->fusion);
    bool is_new = *verdict == FUSION_UNRELATED;
    *verdict = FUSION_JOINED;
    return is_new;
}

/* Whether a change of that integer does, once the launches as they are have been proved. */
static bool depends_on(chain *of, int32_t *integer) {
    needs_proof(of);
    ++*integer;
    return needs_proof(of);
}

static const char LOOKUP[] = "out[i] = in[i + shift] + table[row * 64 + i];";

TEST(an_index_into_what_the_chain_never_writes_needs_no_new_proof) {
    chain *its = make_chain(LOOKUP);
    CHECK(needs_proof(its));
    CHECK(!depends_on(its, &block_of(its, 0)->row));
    CHECK(!depends_on(its, &block_of(its, 1)->row));
    CHECK(!depends_on(its, &block_of(its, 0)->shift));
    CHECK(depends_on(its, &block_of(its, 1)->shift));
}

TEST(a_guard_and_the_end_of_a_loop_count_as_an_index_does) {
    const char *const bodies[] = {"if (i < shift) out[i] = in[i] + table[row];",
                                  "for (int k = 0; k < shift; k++) out[i + k] = in[i] + table[row];"};
    for (size_t i = 0; i < 2; i++) {
        chain *its = make_chain(bodies[i]);
        CHECK(depends_on(its, &block_of(its, 0)->shift));
        CHECK(!depends_on(its, &block_of(its, 0)->row));
    }
}

TEST(an_index_counts_once_its_buffer_overlaps_what_another_launch_writes) {
    const uint64_t starts[] = {Z - BYTES, Z + BYTES, Z - BYTES + 4, Z + BYTES - 4};
    for (size_t i = 0; i < 4; i++) {
        chain *its = make_chain(LOOKUP);
        CHECK(needs_proof(its));
        block_of(its, 0)->table = starts[i];
        CHECK(needs_proof(its));
        CHECK_EQ(depends_on(its, &block_of(its, 0)->row), i >= 2);
    }
}

TEST(an_index_counts_if_it_is_into_a_pointer_or_the_chain_has_temporaries) {
    chain *with_pointer = make_chain(LOOKUP), *with_registers = make_chain(LOOKUP);
    *table_of(with_pointer, 0) = (argument){.offset = offsetof(block, table), .kind = SLC_ARG_POINTER};
    CHECK(depends_on(with_pointer, &block_of(with_pointer, 0)->row));
    with_registers->fusion.use_count = 2;
    CHECK(depends_on(with_registers, &block_of(with_registers, 0)->row));
}
