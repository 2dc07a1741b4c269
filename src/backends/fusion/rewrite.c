#include "backends/fusion/rewrite.h"

/* ---- Steps ---- */

/* NULL if there is none yet. */
static fused_kernel *find_kernel(fuser *of, operation *const *launches, const lang_fusion *wanted, bool *has_compiled,
                                 rewriting *made) {
    fused_kernel *found = fuser_find(of, launches, wanted);
    if (!found && *has_compiled && !fuser_insists(of)) {
        made->is_unfinished = true;
    } else if (!found) {
        found = fuser_compile(of, launches, wanted);
        *has_compiled |= found != NULL;
    }
    return found;
}

/* There is room for a step for each node. */
static void find_steps(fuser *of, const work *nodes, rewriting *made, uint8_t *verdicts) {
    bool has_compiled = false;
    fused_step step;
    for (uint32_t first = 0; first < nodes->count; first += step.count) {
        fusion_verdict why;
        lang_fusion wanted;
        fused_kernel *kernel = step_find(of, nodes, first, &step, &wanted, &why)
                                   ? find_kernel(of, nodes->nodes + first, &wanted, &has_compiled, made)
                                   : NULL;
        bool is_fused = kernel && step_take_kernel(&step, nodes, kernel);
        if (first + step.count < nodes->count) verdicts[first + step.count] = why;
        memset(verdicts + first + 1, is_fused ? FUSION_JOINED : FUSION_UNBUILT, step.count - 1);
        for (uint32_t i = 0; !is_fused && i < step.count; i++)
            vector_put(&made->steps, (fused_step){.first = first + i, .count = 1});
        if (!is_fused) continue;
        vector_put(&made->steps, step);
        made->has_kernels = true;
        if (step.count > 1) made->fused_count += step.count;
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
    rewritten.is_on_trial = true;
    rewritten.nodes = malloc((count + 1) * sizeof *rewritten.nodes);
    uint32_t *words = calloc(3 * count + 1 + edges, sizeof *words);
    if (rewritten.nodes && words) {
        rewritten.edge_start = words + 2 * count;
        rewritten.edges = rewritten.edge_start + count + 1;
        connect_steps(made, nodes, &rewritten, words);
        for (uint32_t i = 0; i < rewritten.count; i++) rewritten.nodes[i] = step_pack(&made->steps.items[i], nodes);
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
    if (made->has_kernels && !made->is_unfinished) prepare(of, nodes, made);
}

void rewriting_free(const fuser *of, rewriting *unused) {
    if (unused->native) of->device->table->prepared_free(unused->native);
    for (size_t i = 0; i < unused->steps.count; i++) step_free(&unused->steps.items[i]);
    vector_free(&unused->steps);
    *unused = (rewriting){0};
}
