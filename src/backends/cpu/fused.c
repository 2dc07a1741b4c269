#include "backends/cpu/fused.h"

#include "backends/cpu/compiler.h"
#include "backends/cpu/execute.h"
#include "backends/fusion/proof.h"
#include "base/float_mode.h"
#include "base/mix.h"
#include "lang/cpu/fused.h"

#include <dlfcn.h>

typedef struct cpu_fused {
    /* Fixed. The fusion's pointers are good only while its kernels are being launched or compiled. */
    cpu_device *device;
    uint64_t hash, ids[LANG_MOST_MEMBERS];
    lang_cpu_fusion fusion;
    size_t stack_size;

    /* Under the fuser's lock. The library and its entry are set once, as the build ends. */
    runnable runnable;
    enum { FUSED_WAITING, FUSED_BUILDING, FUSED_ENDED } state;
    void *library;
    lang_cpu_entry *entry; /* or NULL */
    size_t users;          /* running chains, and its build */
    uint64_t last_use, runs, time_in_use, chain_laps;
    fusion_trial trial;
} cpu_fused;

static const cpu_kernel *kernel_of(const operation *launch) { return (const cpu_kernel *)launch->launch.kernel; }

/* ---- Building ---- */

static void build(cpu_fused *kernel) {
    fuser *of = kernel->device->base.fuser;
    uint64_t began = clock_now();
    text code = {0};
    void *library = NULL, *entry = NULL;
    if (!lang_emit_fused_for_cpu(&kernel->fusion, &code) &&
        !compiler_load(kernel->device, &code, lang_cpu_flags(kernel->fusion.modules[0]), 1, &library))
        entry = dlsym(library, LANG_FUSED_SYMBOL);
    text_free(&code);
    pthread_mutex_lock(&of->lock);
    kernel->library = library;
    memcpy((void *)&kernel->entry, (void *)&entry, sizeof entry);
    kernel->state = FUSED_ENDED;
    kernel->users--;
    of->compile_time += clock_now() - began;
    pthread_mutex_unlock(&of->lock);
}

static void build_in_background(runnable *self) {
    cpu_fused *kernel = (cpu_fused *)(void *)((char *)self - offsetof(cpu_fused, runnable));
    fuser *of = kernel->device->base.fuser;
    build(kernel);
    fuser_end_build(of);
}

/* ---- Which launches make one ---- */

/* Whether it would run in gangs from the start of each tile. */
static bool may_join(const operation *first, const operation *next) {
    const cpu_kernel *leader = kernel_of(first), *kernel = kernel_of(next);
    size_t lanes = kernel->compiled.lanes;
    return kernel->compiled.may_be_fused && lanes == leader->compiled.lanes && next->launch.offset[0] % lanes == 0 &&
           (!kernel->uses_group || next->launch.group[0] % lanes == 0) &&
           lang_cpu_flags(kernel->module) == lang_cpu_flags(leader->module);
}

static void find_temporaries(const operation *chain, uint32_t first, lang_cpu_fusion *fusion) {
    const redirection *all = chain->chain.redirections, *end = all + chain->chain.redirection_count;
    uint32_t seen_elsewhere = 0; /* a bit for each */
    for (const redirection *each = all; each < end; each++)
        if (each->launch - first >= fusion->count || each->argument >= LANG_CPU_FUSED_PARAMETERS)
            seen_elsewhere |= 1U << each->temporary;
    uint8_t numbers[LANG_MOST_MEMBERS] = {0}, count = 0;
    for (const redirection *each = all; each < end; each++) {
        if (seen_elsewhere >> each->temporary & 1) continue;
        if (!numbers[each->temporary]) fusion->steps[count] = each->step, numbers[each->temporary] = ++count;
        fusion->temporaries[each->launch - first][each->argument] = numbers[each->temporary];
    }
}

static size_t count_described(const operation *launch) {
    size_t count = kernel_of(launch)->base.checked->parameter_count;
    return count < LANG_CPU_FUSED_PARAMETERS ? count : LANG_CPU_FUSED_PARAMETERS;
}

static struct lang_cpu_twin find_twin(operation *const *launches, uint32_t member, size_t parameter) {
    const lang_parameter *own = &kernel_of(launches[member])->base.checked->parameters[parameter];
    for (uint32_t i = 0; own->kind == LANG_INTEGER && i < member; i++)
        for (size_t k = 0; k < count_described(launches[i]); k++)
            if (fusion_arguments_equal(launches[member], parameter, launches[i], k))
                return (struct lang_cpu_twin){(uint8_t)(i + 1), (uint8_t)k};
    return (struct lang_cpu_twin){0};
}

/* NULL for want of memory. */
static cpu_fused *describe(cpu_device *device, const operation *chain, uint32_t first, uint32_t count) {
    cpu_fused *made = calloc(1, sizeof *made);
    if (!made) return NULL;
    operation *const *launches = chain->chain.launches + first;
    made->device = device;
    made->runnable.run = build_in_background;
    made->fusion.count = count;
    for (uint32_t i = 0; i < count; i++) {
        const cpu_kernel *kernel = kernel_of(launches[i]);
        for (size_t k = 0; k < count_described(launches[i]); k++) made->fusion.twins[i][k] = find_twin(launches, i, k);
        made->hash = mix(made->hash, made->ids[i] = kernel->base.id);
        made->fusion.lanes = kernel->compiled.lanes;
        made->fusion.has_one_turn[i] = launches[i]->has_one_turn;
        made->fusion.modules[i] = kernel->module;
        made->fusion.kernels[i] = kernel->base.checked;
        made->stack_size += kernel->compiled.stack_size;
    }
    if (chain->chain.redirections) find_temporaries(chain, first, &made->fusion);
    return made;
}

/* ---- The device's list. These need the fuser's lock. ---- */

static void free_kernel(cpu_fused *unused) {
    if (unused && unused->library) dlclose(unused->library);
    free(unused);
}

/* Gives the kernel that equals `wanted`, which is now listed if none did, or NULL if there is no room. `unused`
 * receives whatever is left to free. */
static cpu_fused *find_or_list(cpu_fused *wanted, cpu_fused **unused) {
    cpu_fused **list = wanted->device->fused, **room = NULL;
    *unused = wanted;
    for (cpu_fused **at = list; at < list + FUSION_KERNELS; at++) {
        cpu_fused *each = *at;
        if (!each) {
            room = at;
            break;
        }
        if (each->hash == wanted->hash && !memcmp(each->ids, wanted->ids, sizeof each->ids) &&
            !memcmp(&each->fusion, &wanted->fusion, sizeof each->fusion))
            return each;
        if (!each->users && (!room || each->last_use < (*room)->last_use)) room = at;
    }
    if (!room) return NULL;
    *unused = *room;
    return *room = wanted;
}

/* A chain that has come to a second trial has long been running apart, where it is not counted. */
static bool is_due(fuser *of, const cpu_fused *kernel) {
    bool is_hot = kernel->runs >= FUSION_HOT_LAUNCHES && kernel->time_in_use >= FUSION_POOL_HOT_TIME;
    return (is_hot || kernel->chain_laps > FUSION_LAPS) && fuser_has_time_left(of) && fuser_claim_build(of);
}

/* ---- A run of a chain ---- */

/* Gives false if there is no memory or no room for the kernel. */
static bool begin_use(cpu_device *device, const operation *chain, fused_use *use, bool at_once) {
    fuser *of = device->base.fuser;
    cpu_fused *unused = describe(device, chain, use->first, use->count);
    if (!unused) return false;
    bool builds = false;
    pthread_mutex_lock(&of->lock);
    cpu_fused *kernel = use->kernel = find_or_list(unused, &unused);
    if (kernel) {
        builds = kernel->state == FUSED_WAITING && (at_once || is_due(of, kernel));
        if (builds) kernel->state = FUSED_BUILDING;
        kernel->users += 1 + builds;
        kernel->last_use = ++of->clock;
        fusion_turn turn = kernel->entry && !at_once ? fusion_next_turn(&kernel->trial) : (fusion_turn){0};
        use->runs = turn.fuses || (at_once && kernel->entry), use->is_timed = turn.is_timed;
    }
    pthread_mutex_unlock(&of->lock);
    free_kernel(unused);
    if (builds && at_once) build(kernel), use->runs = kernel->entry;
    if (builds && !at_once) fuser_post_build(of, &kernel->runnable);
    return kernel;
}

void fused_begin(cpu_device *device, operation *chain, fused_use *room, bool at_once) {
    operation *const *launches = chain->chain.launches;
    chain->chain.fused = room;
    for (uint32_t first = 0, end; first < chain->chain.count; first = end + (end == first)) {
        for (end = first; end < chain->chain.count && may_join(launches[first], launches[end]);) end++;
        *room = (fused_use){.first = first, .count = end - first};
        if (room->count > 1 && begin_use(device, chain, room, at_once)) room++;
    }
    room->count = 0;
}

/* A lap is scaled to a million work-items, since one kernel serves all sizes. */
void fused_end(cpu_device *device, const operation *chain, uint64_t nanoseconds, bool was_lap) {
    fuser *of = device->base.fuser;
    double millions = (double)execute_load(chain->chain.launches[0]).items / 1e6;
    for (const fused_use *use = chain->chain.fused; use && use->count; use++) {
        cpu_fused *kernel = use->kernel;
        pthread_mutex_lock(&of->lock);
        if (use->is_timed) fusion_note_lap(&kernel->trial, use->runs, (uint64_t)((double)nanoseconds / millions));
        kernel->runs++;
        kernel->chain_laps += was_lap;
        kernel->time_in_use += nanoseconds;
        kernel->users--;
        pthread_mutex_unlock(&of->lock);
    }
}

void fused_free_all(cpu_device *device) {
    for (size_t i = 0; i < FUSION_KERNELS; i++) free_kernel(device->fused[i]);
}

/* ---- A tile ---- */

bool fused_takes_tile(const fused_use *use, const size_t first[3], const size_t last[3]) {
    size_t width = last[0] - first[0];
    return use->runs && width % use->kernel->fusion.lanes == 0 && width < 1U << 30;
}

typedef struct fused_call {
    lang_cpu_entry *entry;
    const void *blocks[LANG_MOST_MEMBERS];
    lang_cpu_range range;
    size_t begin[3], end[3];
} fused_call;

static void call_entry(void *data) {
    const fused_call *call = data;
    call->entry((const void *)call->blocks, &call->range, call->begin, call->end, NULL, NULL);
}

slc_status fused_run(const fused_use *use, operation *const *launches, const size_t first[3], const size_t last[3],
                     call_stack *stack) {
    slc_status status = stack_reserve(stack, 2 * use->kernel->stack_size + CPU_STACK_MARGIN);
    if (status) return status;
    const operation *grouping = fusion_grouping(launches + use->first, use->count);
    const cpu_kernel *kernel = kernel_of(grouping);
    fused_call call = {use->kernel->entry, .range = execute_range(grouping)};
    for (uint32_t i = 0; i < use->count; i++) call.blocks[i] = launches[use->first + i]->data;
    for (size_t d = 0; d < 3; d++) {
        call.begin[d] = kernel->uses_group ? first[d] / call.range.group[d] : first[d];
        call.end[d] = kernel->uses_group ? last[d] / call.range.group[d] : last[d];
    }
    if (kernel->flushes_subnormals) float_mode_flush_subnormals(true);
    stack_call(stack, call_entry, &call);
    if (kernel->flushes_subnormals) float_mode_flush_subnormals(false);
    return SLC_OK;
}
