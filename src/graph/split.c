/* Cuts a graph at its tasks without adding an edge. Device nodes share a partition when the same
 * tasks come before them and the same tasks after. So nothing waits for a task that it does not depend
 * on, and no task waits for a node that it does not depend on. Each task is a partition of its own. */
#include "base/mix.h"
#include "graph/topology.h"

#include <string.h>

/* Sets of tasks, each kept once, as runs of their numbers in topological order: a chain's are one run long. */
typedef struct task_run {
    uint32_t begin, end;
} task_run;

typedef struct task_sets {
    VECTOR(task_run) runs;
    index_vector ends; /* set i, from 1, has the runs from ends[i - 1] up to ends[i]; set 0 is empty */
    index_table known;
    bool has_no_memory;
} task_sets;

/* The runs that follow the last set's become a set, unless there is an equal one. */
static uint32_t intern(task_sets *sets) {
    uint32_t begin = vector_last(&sets->ends);
    size_t size = (sets->runs.count - begin) * sizeof(task_run);
    uint64_t key = 0;
    for (size_t i = begin; i < sets->runs.count; i++)
        key = mix(key, (uint64_t)sets->runs.items[i].begin << 32 | sets->runs.items[i].end);
    for (uint32_t *found; sets->runs.count < UINT32_MAX && (found = table_at(&sets->known, key)); key++) {
        if (*found == TABLE_NEW) {
            if (!vector_push(&sets->ends, (uint32_t)sets->runs.count)) break;
            return *found = (uint32_t)sets->ends.count - 1;
        }
        const uint32_t *ends = &sets->ends.items[*found - 1];
        if ((ends[1] - ends[0]) * sizeof(task_run) != size ||
            memcmp(sets->runs.items + ends[0], sets->runs.items + begin, size) != 0)
            continue;
        sets->runs.count = begin;
        return *found;
    }
    sets->has_no_memory = true;
    return 0;
}

static uint32_t unite(task_sets *sets, uint32_t a, uint32_t b) {
    if (!a || !b || a == b || sets->has_no_memory) return a ? a : b;
    uint32_t i = sets->ends.items[a - 1], i_end = sets->ends.items[a], j = sets->ends.items[b - 1],
             j_end = sets->ends.items[b];
    sets->has_no_memory = !vector_reserve(&sets->runs, (i_end - i) + (j_end - j));
    if (sets->has_no_memory) return 0;
    const task_run *runs = sets->runs.items;
    for (size_t begin = sets->runs.count; i < i_end || j < j_end;) {
        task_run next = j == j_end || (i < i_end && runs[i].begin < runs[j].begin) ? runs[i++] : runs[j++];
        if (sets->runs.count == begin || vector_last(&sets->runs).end < next.begin)
            vector_put(&sets->runs, next);
        else if (vector_last(&sets->runs).end < next.end)
            vector_last(&sets->runs).end = next.end;
    }
    return intern(sets);
}

static uint32_t with_task(task_sets *sets, uint32_t set, uint32_t number) {
    sets->has_no_memory = sets->has_no_memory || !vector_push(&sets->runs, (task_run){number, number + 1});
    return sets->has_no_memory ? 0 : unite(sets, set, intern(sets));
}

/* A task counts as both before and after itself, which no other node can match. */
static bool find_sets(const outline *nodes, const topology *edges, uint32_t *before, uint32_t *after) {
    task_sets sets = {0};
    sets.has_no_memory = !vector_push(&sets.ends, 0);
    uint32_t tasks = 0;
    for (uint32_t i = 0; i < edges->count; i++) {
        uint32_t at = edges->order.items[i];
        for (uint32_t e = edges->edge_start.items[at]; e < edges->edge_start.items[at + 1]; e++)
            before[at] = unite(&sets, before[at], before[edges->edges.items[e]]);
        if (node_is_task(nodes->slots.items[at].node)) before[at] = with_task(&sets, before[at], tasks++);
    }
    for (uint32_t i = edges->count; i--;) {
        uint32_t at = edges->order.items[i];
        if (node_is_task(nodes->slots.items[at].node)) after[at] = with_task(&sets, after[at], --tasks);
        for (uint32_t e = edges->edge_start.items[at]; e < edges->edge_start.items[at + 1]; e++)
            after[edges->edges.items[e]] = unite(&sets, after[edges->edges.items[e]], after[at]);
    }
    vector_free(&sets.runs);
    vector_free(&sets.ends);
    table_free(&sets.known);
    return !sets.has_no_memory;
}

static bool classify(const outline *nodes, const topology *edges, uint32_t *class_of, uint32_t *count) {
    index_table classes = {0};
    uint32_t *before = calloc(2 * (size_t)edges->count + 1, sizeof *before);
    bool has_memory = before && find_sets(nodes, edges, before, before + edges->count);
    *count = 0;
    for (uint32_t i = 0; has_memory && i < edges->count; i++) {
        uint32_t at = edges->order.items[i];
        uint32_t *found = table_at(&classes, (uint64_t)before[at] << 32 | before[edges->count + at]);
        if (found && *found == TABLE_NEW) *found = (*count)++;
        if (found) class_of[at] = *found;
        has_memory = found != NULL;
    }
    table_free(&classes);
    free(before);
    return has_memory;
}

/* An edge may be listed more than once. */
static bool join_classes(const topology *edges, const uint32_t *class_of, uint32_t count, topology *classes) {
    *classes = (topology){.count = count};
    if (!vector_reserve(&classes->edge_start, (size_t)count + 2)) return false;
    uint32_t *start = memset(classes->edge_start.items, 0, ((size_t)count + 2) * sizeof *start);
    for (int is_placing = 0; is_placing < 2; is_placing++) {
        for (uint32_t at = 0; at < edges->count; at++) {
            for (uint32_t e = edges->edge_start.items[at]; e < edges->edge_start.items[at + 1]; e++) {
                uint32_t earlier = class_of[edges->edges.items[e]];
                if (earlier != class_of[at] && is_placing) classes->edges.items[start[class_of[at] + 1]++] = earlier;
                if (earlier != class_of[at] && !is_placing) start[class_of[at] + 2]++;
            }
        }
        for (uint32_t i = 0; !is_placing && i < count; i++) start[i + 2] += start[i + 1];
        if (!is_placing && !vector_reserve(&classes->edges, (size_t)start[count + 1] + 1)) return false;
    }
    return true;
}

slc_status split_at_tasks(const outline *nodes, const topology *edges, uint32_t *partition_of, topology *partitions) {
    topology classes = {0};
    uint32_t count;
    slc_status status =
        classify(nodes, edges, partition_of, &count) && join_classes(edges, partition_of, count, &classes)
            ? topology_sort(&classes)
            : fail_no_memory();
    if (!status) {
        uint32_t *number_of = classes.edge_start.items; /* which has served */
        for (uint32_t i = 0; i < count; i++) number_of[classes.order.items[i]] = i;
        for (uint32_t at = 0; at < edges->count; at++) partition_of[at] = number_of[partition_of[at]];
        if (!join_classes(edges, partition_of, count, partitions)) status = fail_no_memory();
    }
    topology_free(&classes);
    return status;
}
