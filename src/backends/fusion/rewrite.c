#include "backends/fusion/rewrite.h"

/* ---- Steps ---- */

fusion_verdict rewriting_check(const fuser *of, fused_step *step, const work *nodes) {
    if (!step->kernel) return FUSION_JOINED;
    operation *const *launches = nodes->nodes + step->first;
    uint64_t key = fusion_proof_key(launches, step->count);
    for (size_t i = 0; i < FUSION_PROOFS; i++)
        if (step->verdicts[i] && step->keys[i] == key) return step->verdicts[i];
    size_t at = step->next_proof++ % FUSION_PROOFS;
    step->keys[at] = key;
    return step->verdicts[at] = fusion_prove(of, launches, step->count);
}

/* With room for all the launches' arguments. NULL for want of memory. */
static operation *make_launch(operation *const *launches, uint32_t count) {
    size_t block_size = 0, arguments = 0;
    for (uint32_t i = 0; i < count; i++)
        block_size += launches[i]->block_size, arguments += launches[i]->argument_count;
    size_t size = sizeof(operation) + block_size + arguments * sizeof(argument);
    operation *made = calloc(1, size);
    if (!made) return NULL;
    made->kind = OPERATION_LAUNCH;
    made->size = (uint32_t)size;
    made->block_size = (uint32_t)block_size;
    made->argument_count = (uint16_t)arguments;
    return made;
}

operation *rewriting_pack(fused_step *step, const work *nodes) {
    operation *const *launches = nodes->nodes + step->first, *whole = step->launch;
    if (!step->kernel) return launches[0];
    whole->launch = fusion_grouping(launches, step->count)->launch;
    whole->launch.kernel = step->kernel->native;
    whole->launch.local_size = launches[step->count - 1]->launch.local_size;
    argument *next = (argument *)operation_arguments(whole);
    for (uint32_t i = 0, offset = 0; i < step->count; offset += launches[i++]->block_size) {
        memcpy(whole->data + offset, launches[i]->data, launches[i]->block_size);
        for (size_t k = 0; k < launches[i]->argument_count; k++, next++) {
            *next = operation_arguments(launches[i])[k];
            next->offset += offset;
        }
    }
    return whole;
}

static bool can_launch(const backend_kernel *fused, operation *const *launches, uint32_t count) {
    const uint32_t *group = fusion_grouping(launches, count)->launch.group;
    return fused && (size_t)group[0] * group[1] * group[2] <= fused->max_group_size &&
           launches[count - 1]->launch.local_size <= fused->max_local_size;
}

/* Gives NULL if the chain is to stay as it is. */
static fused_kernel *find_kernel(fuser *of, operation *const *launches, uint32_t count, bool *has_compiled,
                                 rewriting *made) {
    fused_kernel *found = fuser_find(of, launches, count);
    if (!found && *has_compiled && !fuser_insists(of)) {
        made->is_unfinished = true;
    } else if (!found) {
        found = fuser_compile(of, launches, count);
        *has_compiled |= found != NULL;
    }
    return found && can_launch(found->native, launches, count) ? found : NULL;
}

/* There is room for a step for each node. */
static void find_steps(fuser *of, const work *nodes, rewriting *made, uint8_t *verdicts) {
    bool has_compiled = false;
    for (uint32_t first = 0, count; first < nodes->count; first += count) {
        fusion_verdict why;
        count = fusion_find_chain(of, nodes, first, UINT32_MAX, &why);
        if (first + count < nodes->count) verdicts[first + count] = why;
        fused_kernel *kernel = count > 1 ? find_kernel(of, nodes->nodes + first, count, &has_compiled, made) : NULL;
        operation *launch = kernel ? make_launch(nodes->nodes + first, count) : NULL;
        memset(verdicts + first + 1, launch ? FUSION_JOINED : FUSION_UNBUILT, count - 1);
        for (uint32_t i = 0; !launch && i < count; i++)
            vector_put(&made->steps, (fused_step){.first = first + i, .count = 1});
        if (!launch) continue;
        atomic_fetch_add_explicit(&kernel->users, 1, memory_order_relaxed);
        vector_put(&made->steps, (fused_step){.first = first, .count = count, .kernel = kernel, .launch = launch});
        made->fused_count += count;
    }
}

/* ---- The whole ---- */

/* A step follows all that its nodes did. They are consecutive in a topological order, so that makes no circle.
 * `scratch` is zeroed, with two words for each node. */
static void connect_steps(const rewriting *made, const work *nodes, work *rewritten, uint32_t *scratch) {
    uint32_t *step_of = scratch, *last_follower = scratch + nodes->count, edges = 0;
    for (uint32_t i = 0; i < rewritten->count; i++) {
        const fused_step *step = &made->steps.items[i];
        rewritten->edge_start[i] = edges;
        for (uint32_t node = step->first; node < step->first + step->count; node++) {
            step_of[node] = i;
            for (uint32_t k = 0; k < work_count_before(nodes, node); k++) {
                uint32_t earlier = step_of[work_node_before(nodes, node, k)];
                if (earlier == i || last_follower[earlier] == i) continue;
                last_follower[earlier] = i;
                rewritten->edges[edges++] = earlier;
            }
        }
    }
    rewritten->edge_start[rewritten->count] = edges;
}

static void prepare(const fuser *of, const work *nodes, rewriting *made) {
    size_t count = nodes->count, edges = nodes->single_path ? count : nodes->edge_start[count];
    work rewritten = *nodes;
    rewritten.count = (uint32_t)made->steps.count;
    rewritten.nodes = malloc((count + 1) * sizeof *rewritten.nodes);
    uint32_t *words = calloc(3 * count + 1 + edges, sizeof *words);
    if (rewritten.nodes && words) {
        rewritten.edge_start = words + 2 * count;
        rewritten.edges = rewritten.edge_start + count + 1;
        connect_steps(made, nodes, &rewritten, words);
        for (uint32_t i = 0; i < rewritten.count; i++)
            rewritten.nodes[i] = rewriting_pack(&made->steps.items[i], nodes);
        if (of->device->table->prepare(of->device, &rewritten, &made->native)) made->native = NULL;
    }
    free((void *)rewritten.nodes);
    free(words);
}

void rewriting_build(fuser *of, const work *nodes, rewriting *made, uint8_t *verdicts) {
    if (!vector_reserve(&made->steps, nodes->count)) return;
    pthread_mutex_lock(&of->lock);
    find_steps(of, nodes, made, verdicts);
    pthread_mutex_unlock(&of->lock);
    if (made->fused_count && !made->is_unfinished) prepare(of, nodes, made);
}

void rewriting_free(const fuser *of, rewriting *unused) {
    if (unused->native) of->device->table->prepared_free(unused->native);
    for (size_t i = 0; i < unused->steps.count; i++) {
        const fused_step *step = &unused->steps.items[i];
        if (step->kernel) atomic_fetch_sub_explicit(&step->kernel->users, 1, memory_order_release);
        free(step->launch);
    }
    vector_free(&unused->steps);
    *unused = (rewriting){0};
}
