/* Takes an operation in: checks it against backends/operation.h, copies it, and captures a native task's work. */
#include "backends/call.h"
#include "device.h"

enum { STAGED_COPY = 64 << 10 }; /* bytes of pageable memory that a copy can move without blocking */

/* CUDA's rule: the device cannot reach pageable memory, so the calling thread has to move it, unless it is small. */
bool sim_blocks(const operation *next) {
    if (next->kind == OPERATION_FILL) return next->fill.to_kind == ADDRESS_PAGEABLE;
    if (next->kind != OPERATION_COPY) return false;
    address_kind to = next->copy.to_kind, from = next->copy.from_kind;
    if (to != ADDRESS_PAGEABLE && from != ADDRESS_PAGEABLE) return false;
    return (to != ADDRESS_DEVICE && from != ADDRESS_DEVICE) || next->copy.row_size * next->copy.rows > STAGED_COPY;
}

static void check_launch(const operation *launch) {
    const sim_kernel *kernel = (const sim_kernel *)launch->launch.kernel;
    const uint32_t *group = launch->launch.group;
    REQUIRE(!kernel->module->is_freed, "a kernel is not used after its module has been freed");
    for (size_t i = 0; i < 3; i++) {
        REQUIRE(launch->launch.size[i] && group[i], "a launch is never empty, and its group is always chosen");
        REQUIRE(kernel->base.any_size || launch->launch.size[i] % group[i] == 0, "a launch's group divides its size");
    }
    REQUIRE((size_t)group[0] * group[1] * group[2] <= kernel->base.max_group_size,
            "a launch's group is within the kernel's limit");
    REQUIRE(launch->launch.local_size <= kernel->base.max_local_size,
            "a launch's local memory is within the kernel's limit");
}

static void check(const operation *next) {
    REQUIRE(next->size >= sizeof *next + next->block_size && next->size % 16 == 0,
            "an operation's size covers its data, and is a multiple of 16");
    switch (next->kind) {
    case OPERATION_NONE:
    case OPERATION_TASK: break;
    case OPERATION_LAUNCH: check_launch(next); break;
    case OPERATION_COPY:
        REQUIRE(next->copy.row_size && next->copy.rows, "a copy is never empty");
        REQUIRE(!next->copy.aliased, "a device with memory of its own has no aliases");
        break;
    case OPERATION_FILL:
        REQUIRE(next->fill.size && next->fill.pattern_size && next->fill.size % next->fill.pattern_size == 0,
                "a fill is a whole number of patterns");
        break;
    default: sim_report_violation("a lane is given neither nested work, nor a link that it did not make");
    }
}

static bool add_call(simulated_stream *stream, void (*function)(const void *data), const void *data, size_t size) {
    sim_node *node = (sim_node *)stream;
    void *copy = vector_reserve(&node->calls, 1) ? malloc(size + 1) : NULL;
    if (copy) vector_put(&node->calls, (sim_call){function, memcpy(copy, data, size)});
    return copy != NULL;
}

slc_status sim_node_create(sim_device *device, const operation *from, sim_node **node) {
    check(from);
    sim_node *made = *node = calloc(1, sizeof *made);
    operation *copy = made ? calloc(1, from->size) : NULL;
    if (!copy) {
        free(made);
        *node = NULL;
        return fail_no_memory();
    }
    operation_copy(copy, from);
    made->stream.add = add_call;
    made->references = 1;
    made->operation = copy;
    if (from->kind == OPERATION_LAUNCH) {
        made->kernel = (sim_kernel *)from->launch.kernel;
        made->kernel->module->references++;
        copy->launch.kernel = made->kernel->cpu;
        if (made->kernel->fusion.count) return sim_unpack(device, from, made);
    }
    return from->kind == OPERATION_TASK ? call_native(&device->base, from, &made->stream) : SLC_OK;
}

void sim_node_release(sim_node *node) {
    if (!node || atomic_fetch_sub(&node->references, 1) != 1) return;
    if (node->kernel) sim_module_release(node->kernel->module);
    for (size_t i = 0; i < node->calls.count; i++) free(node->calls.items[i].data);
    vector_free(&node->calls);
    for (size_t i = 0; i < node->members.count; i++) sim_node_release(node->members.items[i]);
    vector_free(&node->members);
    free(node->operation);
    free(node);
}
