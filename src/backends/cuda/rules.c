#include "backends/cuda/rules.h"

#include "backends/cuda/module.h"
#include "base/cores.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_FEEDERS = 12,
    BYTES_A_FEEDER = 2 << 20, /* less is copied before another thread has started */
    GROUPS_A_UNIT = 32,
    SMALL_GROUPS_A_UNIT = 8,
    /* Every row of a merged launch gets the largest one's groups, so rows should be about as large. */
    FEW_GROUPS = 8,
    MERGE_SPREAD = 4
};

static bool switched_on(const char *variable) {
    const char *value = getenv(variable);
    return !value || strcmp(value, "0") != 0;
}

gpu_rules gpu_rules_for(const gpu_properties *properties) {
    const char *given = getenv("SLUICE_COPY_THREADS");
    char *end = NULL;
    unsigned long threads = given ? strtoul(given, &end, 10) : 0;
    if (!given || end == given || *end) {
        threads = core_count();
        if (threads > DEFAULT_FEEDERS) threads = DEFAULT_FEEDERS;
    }
    return (gpu_rules){
        .dependent_launch = properties->has_dependent_launch && switched_on("SLUICE_DEPENDENT_LAUNCH"),
        .merge_launches = switched_on("SLUICE_MERGE_LAUNCHES"),
        .argument_tables = switched_on("SLUICE_ARGUMENT_TABLES"),
        .flag_fences = !properties->locks_managed_memory && switched_on("SLUICE_FLAG_FENCES"),
        .restricted_kernels = switched_on("SLUICE_RESTRICTED_KERNELS"),
        .copy_threads = threads < MAX_FEEDERS ? (uint32_t)threads : MAX_FEEDERS,
        .small_groups = (size_t)properties->units * SMALL_GROUPS_A_UNIT,
        .small_items = (size_t)properties->units * (size_t)properties->unit_threads / 2,
    };
}

/* ---- Copies ---- */

/* One switch for the process, since the core asks what blocks without naming a device. */
static bool stages_copies;
static void read_stage_switch(void) { stages_copies = switched_on("SLUICE_STAGE_COPIES"); }

copy_route gpu_route(const operation *copy) {
    address_kind to = copy->copy.to_kind, from = copy->copy.from_kind;
    if (to != ADDRESS_PAGEABLE && from != ADDRESS_PAGEABLE) return ROUTE_DRIVER;
    if (to != ADDRESS_DEVICE && from != ADDRESS_DEVICE) return ROUTE_HOST;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_stage_switch);
    if (!stages_copies || copy->copy.row_size * copy->copy.rows > STAGE_LIMIT) return ROUTE_RING;
    return to == ADDRESS_DEVICE ? ROUTE_UPLOAD : ROUTE_DOWNLOAD;
}

bool gpu_blocks(const operation *next) {
    if (next->kind == OPERATION_FILL) return next->fill.to_kind == ADDRESS_PAGEABLE;
    return next->kind == OPERATION_COPY && gpu_route(next) >= ROUTE_RING;
}

bool gpu_kernel_copies(const gpu_box *box, address_kind to, address_kind from) {
    /* Between host memories the driver's copy blocks, and on the device its engines take rows slowly. */
    if (to == from && (to == ADDRESS_PINNED || box->rows > 1)) return true;
    return box->row_size * box->rows <= KERNEL_COPY_LIMIT;
}

bool gpu_feeds(const gpu_box *writer, const gpu_box *reader) {
    uintptr_t written = (uintptr_t)writer->to, read = (uintptr_t)reader->from;
    return written < read + (reader->rows - 1) * reader->from_pitch + reader->row_size &&
           read < written + (writer->rows - 1) * writer->to_pitch + writer->row_size;
}

bool gpu_stays_on_device(const operation *next) {
    if (next->kind != OPERATION_LAUNCH) return next->kind == OPERATION_NONE;
    bool stays = gpu_kernel_of(next)->checked && !gpu_kernel_of(next)->prints;
    for (size_t i = 0; stays && i < next->argument_count; i++)
        stays = operation_arguments(next)[i].kind != SLC_ARG_POINTER;
    return stays;
}

uint32_t gpu_feeders(const gpu_rules *rules, size_t size) {
    size_t useful = size < BYTES_A_FEEDER ? 1 : size / BYTES_A_FEEDER;
    return useful < rules->copy_threads ? (uint32_t)useful : rules->copy_threads;
}

/* ---- Launches ---- */

static bool has_at_most(const operation *launch, size_t rows, size_t most_groups, size_t most_items) {
    size_t groups = rows, group_size = 1;
    for (int i = 0; i < 3; i++) {
        if (launch->launch.size[i] > most_items) return false;
        groups *= gpu_groups(launch, i);
        group_size *= launch->launch.group[i];
        if (groups > most_groups) return false;
    }
    return groups * group_size <= most_items;
}

bool gpu_is_small(const gpu_rules *rules, const operation *next, size_t rows) {
    if (next->kind == OPERATION_COPY) return next->copy.row_size * next->copy.rows <= KERNEL_COPY_LIMIT;
    if (next->kind == OPERATION_FILL) return next->fill.size <= KERNEL_COPY_LIMIT;
    return next->kind == OPERATION_LAUNCH && gpu_kernel_of(next)->checked &&
           has_at_most(next, rows, rules->small_groups, rules->small_items);
}

bool gpu_is_resident(const gpu_rules *rules, const operation *launch) {
    return has_at_most(launch, 1, rules->small_groups * (GROUPS_A_UNIT / SMALL_GROUPS_A_UNIT), 2 * rules->small_items);
}

gpu_trigger gpu_usual_trigger(const gpu_rules *rules, const operation *launch) {
    const lang_kernel *checked = gpu_kernel_of(launch)->checked;
    if (!checked || !gpu_is_resident(rules, launch)) return TRIGGER_NEVER;
    return checked->cooperates ? TRIGGER_LATE : TRIGGER_EARLY;
}

/* A pointer's extent is unknown, so only its first byte counts. */
static bool overlaps_another(const operation *launch, size_t index) {
    const argument *all = operation_arguments(launch);
    uint64_t own, other;
    memcpy(&own, launch->data + all[index].offset, sizeof own);
    for (size_t i = 0; i < launch->argument_count; i++) {
        if (i == index || all[i].kind > SLC_ARG_POINTER || gpu_kernel_of(launch)->checked->parameters[i].is_unchanging)
            continue;
        memcpy(&other, launch->data + all[i].offset, sizeof other);
        if (own == other || own - other < all[i].size || other - own < all[index].size) return true;
    }
    return false;
}

bool gpu_heeds_restrict(const gpu_rules *rules, const operation *launch) {
    const lang_kernel *checked = gpu_kernel_of(launch)->checked;
    if (!rules->restricted_kernels || !gpu_has_variants(gpu_kernel_of(launch)) || gpu_is_small(rules, launch, 1))
        return false;
    bool has_any = false;
    for (size_t i = 0; i < checked->parameter_count; i++) {
        if (!checked->parameters[i].is_unchanging) continue;
        if (overlaps_another(launch, i)) return false;
        has_any = true;
    }
    return has_any;
}

bool gpu_fits_row(const operation *launch) { return launch->launch.dimensions == 1 && launch->launch.offset[0] == 0; }

bool gpu_takes_row(const gpu_rules *rules, const operation *next) {
    return next->kind == OPERATION_LAUNCH && gpu_is_small(rules, next, 1) && gpu_fits_row(next) &&
           gpu_has_variants(gpu_kernel_of(next));
}

size_t gpu_merge_limit(const gpu_rules *rules, const operation *next) {
    if (!rules->merge_launches || !gpu_takes_row(rules, next)) return 1;
    size_t rows = gpu_table_rows(gpu_kernel_of(next)->checked, MANY_ROWS);
    return rows ? rows : 1;
}

bool gpu_merges_with(const operation *first, const operation *second) {
    if (first->launch.kernel != second->launch.kernel || first->launch.group[0] != second->launch.group[0] ||
        first->launch.local_size != second->launch.local_size)
        return false;
    size_t a = gpu_groups(first, 0), b = gpu_groups(second, 0), most = a > b ? a : b, least = a > b ? b : a;
    return most <= MERGE_SPREAD * (least > FEW_GROUPS ? least : FEW_GROUPS);
}
