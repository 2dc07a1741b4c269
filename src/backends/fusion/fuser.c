#include "backends/fusion/fuser.h"

const char *fusion_verdict_name(fusion_verdict verdict) {
    static const char *const NAMES[] = {[FUSION_UNRELATED] = "",
                                        [FUSION_JOINED] = "fused",
                                        [FUSION_KERNEL] = "kernel",
                                        [FUSION_GROUP] = "group",
                                        [FUSION_RANGE] = "range",
                                        [FUSION_MATH] = "math",
                                        [FUSION_DEPENDENCE] = "dependence",
                                        [FUSION_POINTER] = "pointer",
                                        [FUSION_LONG] = "long",
                                        [FUSION_OBSERVED] = "observed",
                                        [FUSION_WAITS] = "waits",
                                        [FUSION_TASK] = "task",
                                        [FUSION_SMALL] = "small",
                                        [FUSION_UNBUILT] = "unbuilt",
                                        [FUSION_SLOWER] = "slower"};
    return NAMES[verdict];
}

slc_status fuser_open(backend_device *device, const fusion_host *host) {
    if (host->mode == FUSE_NEVER || (device->table->lanes && !device->table->lanes->fusion)) return SLC_OK;
    fuser *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = device;
    made->host = host;
    made->opened = clock_now();
    pthread_mutex_init(&made->lock, NULL);
    device->fuser = made;
    return SLC_OK;
}

static void drop_kernel(fuser *of, size_t index) {
    fused_kernel *unused = of->kernels.items[index];
    if (unused->native) of->device->table->lanes->fusion->kernel_free(of->device, unused->native);
    free(unused);
    of->kernels.items[index] = of->kernels.items[--of->kernels.count];
}

void fuser_close(backend_device *device) {
    fuser *unused = device->fuser;
    if (!unused) return;
    while (unused->kernels.count) drop_kernel(unused, 0);
    vector_free(&unused->kernels);
    pthread_mutex_destroy(&unused->lock);
    free(unused);
}

void fuser_post_build(fuser *of, runnable *build) {
    wait_group_add(of->host->builds);
    workers_post(of->host->background, build);
}

void fuser_end_build(fuser *of) {
    fuser_give_up_build(of);
    wait_group_done(of->host->builds);
}

fused_kernel *fuser_find(fuser *of, operation *const *launches, const lang_fusion *wanted) {
    for (size_t i = 0; i < of->kernels.count; i++) {
        fused_kernel *each = of->kernels.items[i];
        uint32_t same = 0;
        while (same < wanted->count && each->ids[same] == launches[same]->launch.kernel->id) same++;
        if (same < wanted->count || memcmp(&each->fusion, wanted, sizeof *wanted) != 0) continue;
        each->last_use = ++of->clock;
        return each;
    }
    return NULL;
}

static bool make_room(fuser *of) {
    if (of->kernels.count < FUSION_KERNELS) return vector_reserve(&of->kernels, 1);
    size_t oldest = FUSION_KERNELS;
    for (size_t i = 0; i < FUSION_KERNELS; i++) {
        const fused_kernel *each = of->kernels.items[i];
        if (atomic_load_explicit(&each->users, memory_order_acquire)) continue;
        if (oldest == FUSION_KERNELS || each->last_use < of->kernels.items[oldest]->last_use) oldest = i;
    }
    if (oldest < FUSION_KERNELS) drop_kernel(of, oldest);
    return oldest < FUSION_KERNELS;
}

fused_kernel *fuser_compile(fuser *of, operation *const *launches, const lang_fusion *wanted) {
    uint64_t began = clock_now();
    if ((!fuser_has_time_left(of) && !fuser_insists(of)) || !make_room(of)) return NULL;
    fused_kernel *made = calloc(1, sizeof *made);
    if (!made) return NULL;
    made->last_use = ++of->clock;
    made->fusion = *wanted;
    for (uint32_t i = 0; i < wanted->count; i++) made->ids[i] = launches[i]->launch.kernel->id;
    if (of->device->table->lanes->fusion->fuse(of->device, launches, wanted, &made->native)) made->native = NULL;
    of->compile_time += clock_now() - began;
    vector_put(&of->kernels, made);
    return made;
}
