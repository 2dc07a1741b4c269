#include "backends/fusion/form.h"

#include "backends/fusion/rewrite.h"

typedef enum form_state { FORM_WAITING, FORM_BUILDING, FORM_READY, FORM_REFUSED } form_state;

/* Which forms have yet to be told of a node's patch. */
enum { STALE_PLAIN = 1, STALE_FUSED = 2 };

struct fused_form {
    _Atomic size_t references; /* the owner's and the builder's; the last drop pairs with the other */
    fuser *fuser;
    backend_prepared *plain;

    /* The launching thread's. */
    work *nodes;
    uint8_t *staleness, any_staleness;
    uint8_t *patches; /* by node, counted up to two */
    uint32_t launches;
    fusion_trial trial;
    backend_timer *timer; /* of a lap that has not been read yet */
    bool timer_is_of_fused;
    fusion_verdict outcome; /* of the latest launch, for its fused steps */
    uint32_t misses, outdated_count;
    rewriting outdated[FUSION_REWRITINGS - 1]; /* launches of these may be in flight */

    /* The builder's during FORM_BUILDING, which it ends by a release. Otherwise the launching thread's. */
    _Atomic int state;
    runnable runnable;
    work *snapshot;
    rewriting rewritten;
    uint8_t *verdicts; /* by node, or FUSION_UNBUILT */
    uint64_t due, patience;
};

static const lane_table *lanes_of(const fused_form *form) { return form->fuser->device->table->lanes; }

static form_state state_of(const fused_form *form) { return atomic_load_explicit(&form->state, memory_order_acquire); }

/* ---- Making and freeing ---- */

/* One block for free(), or NULL. */
static work *copy_work(const work *from) {
    work_block block = work_copy(from, sizeof(work), from->count, 0);
    return block.owner ? memcpy(block.owner, &block.nodes, sizeof(work)) : NULL;
}

/* Preparing a task calls it, which can only be done while its command lasts. */
static bool has_tasks(const work *nodes) {
    for (uint32_t i = 0; i < nodes->count; i++)
        if (nodes->nodes[i]->kind == OPERATION_TASK) return true;
    return false;
}

fused_form *fused_form_create(backend_device *device, const work *nodes, backend_prepared *plain) {
    if (!device->fuser || !device->table->lanes || has_tasks(nodes)) return NULL;
    uint32_t node = 1;
    while (node < nodes->count && step_screen(device->fuser, nodes, node) != FUSION_JOINED &&
           !step_may_prefetch(device->fuser, nodes, node))
        node++;
    fused_form *made = node < nodes->count ? calloc(1, sizeof *made + 3 * (size_t)nodes->count) : NULL;
    if (made) made->nodes = copy_work(nodes);
    if (!made || !made->nodes) {
        free(made);
        return NULL;
    }
    made->references = 1;
    made->fuser = device->fuser;
    made->plain = plain;
    made->staleness = (uint8_t *)(made + 1);
    made->patches = made->staleness + nodes->count;
    made->verdicts = memset(made->patches + nodes->count, FUSION_UNBUILT, nodes->count);
    made->patience = FUSION_HOT_TIME;
    return made;
}

void fused_form_release(fused_form *unused) {
    if (!unused || atomic_fetch_sub(&unused->references, 1) != 1) return;
    if (unused->timer) lanes_of(unused)->fusion->timer_free(unused->timer);
    rewriting_free(unused->fuser, &unused->rewritten);
    while (unused->outdated_count) rewriting_free(unused->fuser, &unused->outdated[--unused->outdated_count]);
    free(unused->nodes);
    free(unused);
}

/* ---- Building ---- */

/* An attempt compiles one kernel at most, since frees wait for it. One that gets nowhere is repeated ever more seldom:
 * the arguments may change, and so does the device's allowance. */
static void build(fused_form *form) {
    for (uint32_t i = 0; i < form->snapshot->count; i++) fusion_spread_turns(form->fuser, form->snapshot->nodes[i]);
    rewriting_build(form->fuser, form->snapshot, &form->rewritten, form->verdicts);
    free(form->snapshot);
    bool is_ready = form->rewritten.native != NULL;
    if (!is_ready && !form->rewritten.is_unfinished) form->due = clock_now() + (form->patience *= 4);
    if (!is_ready) rewriting_free(form->fuser, &form->rewritten);
    atomic_store_explicit(&form->state, is_ready ? FORM_READY : FORM_WAITING, memory_order_release);
}

static void build_in_background(runnable *self) {
    fused_form *form = (fused_form *)(void *)((char *)self - offsetof(fused_form, runnable));
    fuser *of = form->fuser;
    build(form);
    fused_form_release(form);
    fuser_end_build(of);
}

static bool is_due(fused_form *form) {
    if (fuser_insists(form->fuser)) return true;
    uint64_t now = clock_now();
    if (!form->due) form->due = now + form->patience;
    if (form->launches < FUSION_HOT_LAUNCHES) form->launches++;
    return form->launches == FUSION_HOT_LAUNCHES && now >= form->due && fuser_claim_build(form->fuser);
}

static void start_building(fused_form *form) {
    fuser *of = form->fuser;
    form->snapshot = copy_work(form->nodes);
    if (!form->snapshot) {
        fuser_give_up_build(of);
        return;
    }
    for (uint32_t i = 0; i < form->nodes->count; i++) {
        form->staleness[i] &= ~STALE_FUSED;
        form->snapshot->nodes[i]->keeps_changing = form->patches[i] > 1;
    }
    atomic_store_explicit(&form->state, FORM_BUILDING, memory_order_relaxed);
    if (fuser_insists(of)) {
        build(form);
        return;
    }
    atomic_fetch_add(&form->references, 1);
    form->runnable.run = build_in_background;
    fuser_post_build(of, &form->runnable);
}

bool fused_form_is_pending(const fused_form *form) {
    form_state state = form ? state_of(form) : FORM_REFUSED;
    return state == FORM_BUILDING || (state == FORM_WAITING && form->patience == FUSION_HOT_TIME);
}

bool fused_form_hasten(fused_form *form, const fused_form *forerunner) {
    if (!forerunner || !fusion_wins_clearly(&forerunner->trial)) return false;
    if (state_of(form) == FORM_WAITING && fuser_claim_build(form->fuser)) start_building(form);
    return true;
}

/* ---- Launching ---- */

void fused_form_patch(fused_form *form, uint32_t node, const operation *changed) {
    operation_copy(form->nodes->nodes[node], changed);
    form->patches[node] += form->patches[node] < 2;
    form->any_staleness = form->staleness[node] = STALE_PLAIN | STALE_FUSED;
}

static slc_status update_plain(fused_form *form) {
    for (uint32_t i = 0; form->any_staleness & STALE_PLAIN && i < form->nodes->count; i++) {
        if (!(form->staleness[i] & STALE_PLAIN)) continue;
        slc_status status = lanes_of(form)->patch(form->plain, i, form->nodes->nodes[i]);
        if (status) return status;
        form->staleness[i] &= ~STALE_PLAIN;
    }
    form->any_staleness &= ~STALE_PLAIN;
    return SLC_OK;
}

static fusion_verdict refuse(fused_form *form) {
    atomic_store_explicit(&form->state, FORM_REFUSED, memory_order_relaxed);
    return FUSION_UNBUILT;
}

/* The plain form needs the launches as they were given, so their sizes are put back. */
static fusion_verdict update_step(fused_form *form, uint32_t index) {
    fused_step *step = &form->rewritten.steps.items[index];
    operation *const *members = form->nodes->nodes + step->first;
    size_t sizes[LANG_MOST_MEMBERS], count = step->kernel ? step->count : 0;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = members[i]->launch.size[0];
        fusion_spread_turns(form->fuser, members[i]);
    }
    fusion_verdict verdict = step_check(form->fuser, step, form->nodes);
    if (verdict == FUSION_JOINED && lanes_of(form)->patch(form->rewritten.native, index, step_pack(step, form->nodes)))
        verdict = refuse(form);
    for (size_t i = 0; i < count; i++) members[i]->launch.size[0] = sizes[i];
    return verdict;
}

/* Gives FUSION_JOINED if the fused form can now be launched. A step whose proof fails stays stale. */
static fusion_verdict update_fused(fused_form *form) {
    for (uint32_t i = 0; form->any_staleness & STALE_FUSED && i < form->rewritten.steps.count; i++) {
        fused_step *step = &form->rewritten.steps.items[i];
        uint8_t *staleness = form->staleness + step->first, any = 0;
        for (uint32_t k = 0; k < step->count; k++) any |= staleness[k];
        if (!(any & STALE_FUSED)) continue;
        fusion_verdict verdict = update_step(form, i);
        if (verdict != FUSION_JOINED) return verdict;
        for (uint32_t k = 0; k < step->count; k++) staleness[k] &= ~STALE_FUSED;
    }
    form->any_staleness &= ~STALE_FUSED;
    return FUSION_JOINED;
}

/* While a lap is still running, launches are fused and not timed. */
static fusion_turn next_turn(fused_form *form) {
    const fusion_table *table = lanes_of(form)->fusion;
    uint64_t nanoseconds;
    if (form->timer && table->timer_read(form->timer, &nanoseconds)) {
        fusion_note_lap(&form->trial, form->timer_is_of_fused, nanoseconds);
        table->timer_free(form->timer);
        form->timer = NULL;
    }
    return form->timer || fuser_insists(form->fuser) ? (fusion_turn){true, false} : fusion_next_turn(&form->trial);
}

static slc_status launch(fused_form *form, backend_lane *lane, fusion_turn turn) {
    backend_prepared *native = turn.fuses ? form->rewritten.native : form->plain;
    if (!turn.is_timed) return lanes_of(form)->launch(lane, native);
    form->timer_is_of_fused = turn.fuses;
    return lanes_of(form)->fusion->launch_timed(lane, native, &form->timer);
}

/* The latest launch was to be fused, but patches stood in the way. */
static void note_miss(fused_form *form) {
    if (++form->misses < FUSION_MISSES || form->outdated_count == FUSION_REWRITINGS - 1 || form->timer) return;
    form->outdated[form->outdated_count++] = form->rewritten;
    form->rewritten = (rewriting){0};
    form->trial = (fusion_trial){0};
    form->misses = 0;
    atomic_store_explicit(&form->state, FORM_WAITING, memory_order_relaxed);
}

slc_status fused_form_launch(fused_form *form, backend_lane *lane) {
    if (state_of(form) == FORM_WAITING && is_due(form)) start_building(form);
    bool is_ready = state_of(form) == FORM_READY;
    fusion_turn turn = is_ready ? next_turn(form) : (fusion_turn){0};
    form->outcome = turn.fuses ? update_fused(form) : is_ready ? FUSION_SLOWER : FUSION_UNBUILT;
    if (form->outcome == FUSION_JOINED && launch(form, lane, turn)) form->outcome = refuse(form);
    if (form->outcome == FUSION_JOINED) {
        backend_count(form->fuser->device, SLC_FUSED_COMMANDS, form->rewritten.fused_count);
        form->misses = 0;
        return SLC_OK;
    }
    if (turn.fuses && state_of(form) == FORM_READY) note_miss(form);
    slc_status status = update_plain(form);
    return status ? status : launch(form, lane, (fusion_turn){false, turn.is_timed && !turn.fuses});
}

void fused_form_explain(const backend_device *device, const fused_form *form, const work *nodes, operation *whole) {
    if (!device->fuser) return;
    const uint8_t *found = form && state_of(form) != FORM_BUILDING ? form->verdicts : NULL;
    fusion_verdict otherwise = form ? form->outcome : has_tasks(nodes) ? FUSION_TASK : FUSION_UNBUILT;
    for (uint32_t i = 1; i < nodes->count; i++) {
        fusion_verdict verdict = found && found[i] != FUSION_UNBUILT ? found[i] : step_screen(device->fuser, nodes, i);
        if (verdict == FUSION_JOINED) verdict = found && found[i] == FUSION_UNBUILT ? FUSION_UNBUILT : otherwise;
        fusion_note_verdict(whole ? whole : nodes->nodes[i], verdict);
    }
}
