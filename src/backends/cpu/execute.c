#include "backends/cpu/execute.h"

#include "backends/call.h"
#include "backends/cpu/check.h"
#include "backends/cpu/fused.h"
#include "base/arguments.h"
#include "base/float_mode.h"
#include "base/threads.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* ---- Launches ---- */

static const cpu_kernel *kernel_of(const operation *launch) { return (const cpu_kernel *)launch->launch.kernel; }

static inline void count_units(const operation *launch, size_t units[3]) {
    const cpu_kernel *kernel = kernel_of(launch);
    for (size_t i = 0; i < 3; i++) {
        size_t size = launch->launch.size[i], group = launch->launch.group[i];
        units[i] = group > 1 && (kernel->uses_group || kernel->function) ? (size - 1) / group + 1 : size;
    }
}

static slc_status grow(scratch *room, size_t size) {
    void *larger;
    if (posix_memalign(&larger, LOCAL_ALIGNMENT, size))
        return fail(SLC_NO_MEMORY, "cannot allocate %zu bytes for a group's local and private memory", size);
    free(room->memory);
    room->memory = larger;
    room->size = size;
    return SLC_OK;
}

void scratch_free(scratch *room) {
    free(room->memory);
    free(room->tiles.memory);
    stack_free(&room->stack);
}

static slc_status call_groups(cpu_device *device, const operation *launch, const size_t begin[3], const size_t end[3],
                              void *local) {
    size_t first[3], last[3];
    for (size_t i = 0; i < 3; i++) {
        first[i] = launch->launch.offset[i] + begin[i] * launch->launch.group[i];
        last[i] = launch->launch.offset[i] + least(end[i] * launch->launch.group[i], launch->launch.size[i]);
    }
    float_mode mode; /* the function may change it */
    float_mode_enter(&mode);
    slc_status status = call_kernel(&device->base, kernel_of(launch)->function, launch, first, last, local);
    float_mode_leave(&mode);
    return status;
}

/* Local memory is one group's, so a function that takes some gets a call for each. */
static slc_status call_each_group(cpu_device *device, const operation *launch, const size_t begin[3],
                                  const size_t end[3], void *local) {
    slc_status status = SLC_OK;
    for (size_t z = begin[2]; z < end[2] && !status; z++)
        for (size_t y = begin[1]; y < end[1] && !status; y++)
            for (size_t x = begin[0]; x < end[0] && !status; x++)
                status = call_groups(device, launch, (size_t[]){x, y, z}, (size_t[]){x + 1, y + 1, z + 1}, local);
    return status;
}

/* One call of a compiled kernel's entry. */
typedef struct entry_call {
    const operation *launch;
    const size_t *begin, *end;
    void *local, *scratch;
    slc_status status;
} entry_call;

static inline void call_entry(void *data) {
    entry_call *box = data;
    const cpu_kernel *kernel = kernel_of(box->launch);
    lang_cpu_range range = execute_range(box->launch);
    if (kernel->flushes_subnormals) float_mode_flush_subnormals(true);
    if (kernel->described)
        box->status = check_launch(box->launch, range, box->end, box->local, box->scratch);
    else
        kernel->compiled.entry(box->launch->data, &range, box->begin, box->end, box->local, box->scratch);
    if (kernel->flushes_subnormals) float_mode_flush_subnormals(false);
}

/* A kernel's printf writes numbers with a point, whatever the program's locale. */
static void call_printing_entry(void *data) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        ((entry_call *)data)->status = fail_no_memory();
        return;
    }
    locale_t before = uselocale(plain);
    call_entry(data);
    uselocale(before);
    freelocale(plain);
}

static slc_status call_on_own_stack(entry_call *box, call_stack *stack) {
    const cpu_kernel *kernel = kernel_of(box->launch);
    slc_status status = stack_reserve(stack, 2 * kernel->compiled.stack_size + CPU_STACK_MARGIN);
    if (status) return status;
    stack_call(stack, kernel->prints ? call_printing_entry : call_entry, box);
    return box->status;
}

static inline slc_status launch_box(cpu_device *device, const operation *launch, const size_t begin[3],
                                    const size_t end[3], scratch *room) {
    const cpu_kernel *kernel = kernel_of(launch);
    const uint32_t *group = launch->launch.group;
    size_t local_size = round_up(launch->launch.local_size, LOCAL_ALIGNMENT);
    size_t needed =
        local_size + kernel->compiled.scratch_size + kernel->compiled.scratch_per_item * group[0] * group[1] * group[2];
    if (needed > room->size) {
        slc_status status = grow(room, needed);
        if (status) return status;
    }
    if (kernel->function && local_size) return call_each_group(device, launch, begin, end, room->memory);
    if (kernel->function) return call_groups(device, launch, begin, end, NULL);
    entry_call box = {launch, begin, end, room->memory, needed ? (char *)room->memory + local_size : NULL, SLC_OK};
    if (kernel->needs_stack) return call_on_own_stack(&box, &room->stack);
    call_entry(&box);
    return box.status;
}

/* Moves a cut between two threads' work-items back to where a gang begins. The C compiler may fuse other operations in
 * a gang's code than in a single work-item's, and results should not depend on how a launch happened to be split. */
static size_t at_gang(const operation *launch, size_t unit, size_t row) {
    size_t x = unit % row;
    return unit - least(x, (x + launch->launch.offset[0]) % kernel_of(launch)->compiled.lanes);
}

bool execute_may_cut_gangs(const cpu_device *device, const operation *of) {
    if (of->kind != OPERATION_LAUNCH || kernel_of(of)->function || kernel_of(of)->uses_group) return false;
    size_t lanes = kernel_of(of)->compiled.lanes;
    const size_t *size = of->launch.size;
    return lanes > 1 && size[0] * size[1] * size[2] < lanes * device->base.info.compute_units;
}

/* Units are numbered row by row, so a stretch is at most five boxes: the rest of a row, the rest of a
 * plane, whole planes, whole rows, and the start of a row. */
static slc_status launch_units(cpu_device *device, const operation *launch, size_t first, size_t last, scratch *room) {
    size_t units[3];
    count_units(launch, units);
    size_t row = units[0], plane = row * units[1];
    const cpu_kernel *kernel = kernel_of(launch);
    if (!kernel->function && !kernel->uses_group && !execute_may_cut_gangs(device, launch))
        first = at_gang(launch, first, row), last = at_gang(launch, last, row);
    if (last <= row) return launch_box(device, launch, (size_t[]){first, 0, 0}, (size_t[]){last, 1, 1}, room);
    slc_status status = SLC_OK;
    while (first < last && !status) {
        size_t left = last - first, begin[3] = {first % row, first % plane / row, first / plane};
        size_t end[3] = {least(row, begin[0] + left), begin[1] + 1, begin[2] + 1};
        if (!begin[0] && left >= row) end[1] = least(units[1], begin[1] + left / row);
        if (!begin[0] && !begin[1] && left >= plane) end[2] = begin[2] + left / plane;
        status = launch_box(device, launch, begin, end, room);
        first += (end[0] - begin[0]) * (end[1] - begin[1]) * (end[2] - begin[2]);
    }
    return status;
}

/* ---- Fused launches ---- */

static size_t count_tiles(const operation *chain, size_t dimension) {
    return (chain->chain.launches[0]->launch.size[dimension] - 1) / chain->chain.tile[dimension] + 1;
}

/* Lists the launches as this thread is to run them. If some need its tiles, all are copies that lie after those. */
static slc_status list_launches(const operation *chain, scratch *room, operation **launches) {
    size_t size = chain->chain.room;
    for (uint32_t i = 0; i < chain->chain.count; i++) {
        launches[i] = chain->chain.launches[i];
        size += round_up(launches[i]->size, alignof(operation));
    }
    if (!chain->chain.redirection_count) return SLC_OK;
    if (size > room->tiles.size) {
        size = round_up(size, TILE_ALIGNMENT);
        free(room->tiles.memory);
        room->tiles.memory = aligned_alloc(TILE_ALIGNMENT, size);
        room->tiles.size = room->tiles.memory ? size : 0;
        if (!room->tiles.memory) return fail(SLC_NO_MEMORY, "cannot allocate %zu bytes for fused launches", size);
    }
    char *next = room->tiles.memory + chain->chain.room;
    for (uint32_t i = 0; i < chain->chain.count;
         next += round_up(chain->chain.launches[i++]->size, alignof(operation))) {
        launches[i] = (operation *)(void *)next;
        /* Without its `argument`s, whose spans may be changing. */
        memcpy(next + offsetof(operation, kind), (char *)chain->chain.launches[i] + offsetof(operation, kind),
               sizeof(operation) - offsetof(operation, kind) + chain->chain.launches[i]->block_size);
    }
    return SLC_OK;
}

/* For the tile from work-item `first`. */
static void redirect(const operation *chain, operation *const *launches, size_t first, const scratch *room) {
    for (uint32_t i = 0; i < chain->chain.redirection_count; i++) {
        const redirection *each = &chain->chain.redirections[i];
        uint64_t address = (uintptr_t)room->tiles.memory + each->place - first * each->step;
        memcpy(launches[each->launch]->data + each->offset, &address, sizeof address);
    }
}

/* Asks for one launch's share of the tile from work-item `first`, as far as the second level of cache. */
static void prefetch_share(const operation *chain, const size_t first[3], uint32_t launch) {
    for (uint32_t i = 0; i < chain->chain.sweep_count; i++) {
        const sweep *each = &chain->chain.sweeps[i];
        uint64_t start = each->start + first[0] * each->step[0] + first[1] * each->step[1] + first[2] * each->step[2];
        for (size_t at = launch * each->share, end = least(at + each->share, each->size); at < end; at += SWEEP_LINE)
            __builtin_prefetch((const void *)(uintptr_t)(start + at), 0, 2); /* NOLINT(performance-no-int-to-ptr) */
    }
}

static slc_status launch_tile(cpu_device *device, const operation *launch, const size_t first[3], const size_t last[3],
                              scratch *room) {
    const uint32_t *group = launch->launch.group;
    if (!kernel_of(launch)->uses_group) return launch_box(device, launch, first, last, room);
    return launch_box(device, launch, (size_t[]){first[0] / group[0], first[1] / group[1], first[2] / group[2]},
                      (size_t[]){last[0] / group[0], last[1] / group[1], last[2] / group[2]}, room);
}

static slc_status run_tiles(cpu_device *device, const operation *chain, size_t index, size_t end, scratch *room) {
    const size_t *tile = chain->chain.tile, *size = chain->chain.launches[0]->launch.size;
    operation *launches[LANG_MOST_MEMBERS];
    size_t first[3], last[3], next[3];
    for (size_t d = 0, rest = index; d < 3; rest /= count_tiles(chain, d++))
        next[d] = rest % count_tiles(chain, d) * tile[d];
    slc_status status = list_launches(chain, room, launches);
    for (; !status && index < end; index++) {
        for (size_t d = 0; d < 3; d++) first[d] = next[d], last[d] = first[d] + least(tile[d], size[d] - first[d]);
        for (size_t d = 0; d < 3; d++)
            if ((next[d] = last[d] < size[d] ? last[d] : 0)) break;
        redirect(chain, launches, first[0], room);
        const fused_use *use = chain->chain.fused;
        for (uint32_t i = 0, count; !status && i < chain->chain.count; i += count) {
            const fused_use *here = use && use->count && use->first == i ? use++ : NULL;
            count = here && fused_takes_tile(here, first, last) ? here->count : 1;
            if (count == 1) prefetch_share(chain, next, i); /* a fused kernel's pace is even enough without */
            status = count == 1 ? launch_tile(device, launches[i], first, last, room)
                                : fused_run(here, launches, first, last, &room->stack);
        }
    }
    return status;
}

/* ---- Copies and fills ---- */

static void copy_bytes(const operation *copy, size_t first, size_t end) {
    size_t row_size = copy->copy.row_size, row = first ? first / row_size : 0, column = first - row * row_size;
    if (copy->copy.aliased) return;
    for (; first < end; row++, column = 0) {
        size_t size = least(row_size - column, end - first);
        memcpy((char *)copy->copy.to + row * copy->copy.to_pitch + column,
               (const char *)copy->copy.from + row * copy->copy.from_pitch + column, size);
        first += size;
    }
}

static void fill_bytes(const operation *fill, size_t first, size_t end) {
    enum { SOURCE_SIZE = 8 << 10 }; /* stays in the nearest cache */
    unsigned char *to = (unsigned char *)fill->fill.to + first;
    size_t size = end - first, period = fill->fill.pattern_size;
    if (!memcmp(fill->data, fill->data + 1, period - 1)) {
        memset(to, fill->data[0], size);
        return;
    }
    size_t phase = first % period, head = least(period - phase, size), done = least(period, size);
    memcpy(to, fill->data + phase, head);
    memcpy(to + head, fill->data, done - head);
    for (size_t source = done; done < size;) {
        size_t step = least(source, size - done);
        memcpy(to + done, to, step);
        done += step;
        if (source < SOURCE_SIZE) source = done;
    }
}

/* ---- Any operation ---- */

static slc_status call_task(cpu_device *device, const operation *task) {
    float_mode mode; /* the function may change it */
    float_mode_enter(&mode);
    slc_status status = call_native(&device->base, task, NULL);
    float_mode_leave(&mode);
    return status;
}

size_t execute_unit_count(const operation *of) {
    size_t units[3];
    switch (of->kind) {
    case OPERATION_LAUNCH:
        count_units(of, units);
        return kernel_of(of)->described ? 1 : units[0] * units[1] * units[2]; /* a checked launch is not split */
    case OPERATION_CHAIN: return count_tiles(of, 0) * count_tiles(of, 1) * count_tiles(of, 2);
    case OPERATION_COPY: return of->copy.rows * of->copy.row_size;
    case OPERATION_FILL: return of->fill.size;
    default: return 1;
    }
}

slc_status execute_units(cpu_device *device, const operation *of, size_t first, size_t end, scratch *room) {
    switch (of->kind) {
    case OPERATION_LAUNCH: return launch_units(device, of, first, end, room);
    case OPERATION_CHAIN: return run_tiles(device, of, first, end, room);
    case OPERATION_COPY: copy_bytes(of, first, end); return SLC_OK;
    case OPERATION_FILL: fill_bytes(of, first, end); return SLC_OK;
    case OPERATION_TASK: return call_task(device, of);
    default: return SLC_OK;
    }
}

slc_status execute_all_units(cpu_device *device, const operation *of, scratch *room) {
    if (of->kind != OPERATION_LAUNCH) return execute_units(device, of, 0, execute_unit_count(of), room);
    static const size_t origin[3];
    size_t units[3];
    count_units(of, units);
    return launch_box(device, of, origin, units, room);
}
