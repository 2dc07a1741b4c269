/* The bytes behind memory objects.
 *
 * A buffer with no initial contents gets its block at its first command, when its queue is known. If it dies having
 * been used on that in-order queue alone, the block is kept, and a later buffer of that queue takes it at once: the
 * queue's order protects it. So a loop that makes temporaries calls no allocator, and sees the same addresses again.
 *
 * Should a second queue use such a buffer, the host first waits for the block's earlier users. That wait must not
 * depend on the program, so nothing is reused while a user event is open, and making one marks where those users end.
 *
 * Such a buffer is a *temporary* if only launches have used it. The runtime is told of its first launch and of its
 * release, so that fused launches can keep it out of memory.
 */
#ifndef SLUICE_FRONT_OPENCL_STORAGE_H
#define SLUICE_FRONT_OPENCL_STORAGE_H

#include "front/opencl/memory.h"

/* The bytes from the pointer to its allocation's end, if that is shared memory such as clSVMAlloc gives; else zero. */
size_t storage_shared_room(const void *pointer);

/* For a new root: takes the program's bytes, in place or as a copy, as its flags say. */
cl_int storage_initialize(cl_mem root, void *host);
/* Once no command will be given it again. Frees take effect after those that it has been given. */
void storage_release(cl_mem root);
/* After those have ended, if storage_outlives_commands. */
void storage_finish(cl_mem root);
bool storage_outlives_commands(cl_mem root);

cl_int storage_add_user(cl_mem root, cl_command_queue queue);

static inline cl_int storage_find(cl_mem memory, const command *next, char **address) {
    cl_mem root = memory->root;
    bool is_known = atomic_load_explicit(&root->latest_user, memory_order_acquire) == next->queue;
    cl_int error = is_known ? CL_SUCCESS : storage_add_user(root, next->queue);
    if (!error && next->memory) error = holdings_add(next->memory, memory);
    *address = error ? NULL : root->address + memory->offset;
    return error;
}

/* The object's first byte, for a command that is about to be submitted. */
static inline cl_int storage_use(cl_mem memory, const command *next, char **address) {
    atomic_store_explicit(&memory->root->usage, USAGE_OTHER, memory_order_relaxed);
    return storage_find(memory, next, address);
}

/* The same as a launch's argument. If that has an access, storage_end_first_launch must follow the launch. */
static inline cl_int storage_use_as_argument(cl_mem memory, const command *next, slc_arg *arg) {
    cl_mem root = memory->root;
    usage before = atomic_load_explicit(&root->usage, memory_order_relaxed);
    bool is_recorded = next->memory != NULL;
    bool is_first = before == USAGE_NONE && memory == root && !is_recorded &&
                    atomic_compare_exchange_strong(&root->usage, &before, USAGE_FIRST_LAUNCH);
    bool may_be_temporary = is_first || (before == USAGE_LAUNCHES && !is_recorded);
    if (!may_be_temporary && before != USAGE_OTHER)
        atomic_store_explicit(&root->usage, USAGE_OTHER, memory_order_relaxed);
    char *address;
    cl_int error = storage_find(memory, next, &address);
    *arg = is_first ? slc_temporary(address, root->size) : slc_pointer(address);
    return error;
}

/* Not for one that was refused. */
static inline void storage_end_first_launch(cl_mem root) {
    atomic_compare_exchange_strong(&root->usage, &(usage){USAGE_FIRST_LAUNCH}, USAGE_LAUNCHES);
}

/* After storage_use: where mappings show the object's first byte. That is its address, if the host can reach it. */
cl_int storage_host_view(cl_mem memory, char **view);

void storage_count_user_event(cl_context context, bool is_opening);
void storage_forget_queue(cl_command_queue queue);

#endif
