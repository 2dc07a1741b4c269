/* The first steps of transport.h, on a new stream each time. A graph holds one step, and its capture and instantiation
 * are timed. The best form waits by spinning on a flag. */
#include "common/transport.h"

#include "peers/cuda/device.h"

enum { BLOCK_WIDTH = 32, BLOCK_HEIGHT = 4 };

typedef struct mailbox { /* as `publish` in prelude.cuh writes it */
    uint64_t words[4];
    volatile uint64_t full;
} mailbox;

typedef struct stepping {
    int n;
    bool publishes;
    CUfunction kernels[TRANSPORT_TERMS], publish;
    CUdeviceptr arrays[TRANSPORT_ARRAYS], mapped;
    mailbox *host;
} stepping;

static void launch_step(void *data) {
    stepping *s = data;
    unsigned blocks[] = {(s->n + BLOCK_WIDTH - 1) / BLOCK_WIDTH, (s->n + BLOCK_HEIGHT - 1) / BLOCK_HEIGHT};
    for (int i = 0; i < TRANSPORT_LAUNCHES; i++) {
        transport_launch next = TRANSPORT_STEP[i];
        device_launch_2d(s->kernels[next.kernel], blocks, (unsigned[]){BLOCK_WIDTH, BLOCK_HEIGHT},
                         (void *[]){&s->arrays[next.out], &s->arrays[next.u], &s->arrays[next.rate], &next.c, &s->n});
    }
    if (s->publishes) device_launch(s->publish, 1, 1, (void *[]){s->arrays, &s->mapped});
}

static void run_afresh(stepping *s, transport *subject, form way, bool waits) {
    CUgraphExec graph = NULL;
    device_renew_stream();
    for (int i = 0; i < TRANSPORT_ARRAYS; i++)
        s->arrays[i] = device_buffer(subject->size, subject->initial, i ? 0 : subject->size);
    trial_start();
    for (int step = 0; step < FIRST_STEPS; step++) {
        s->host->full = 0;
        device_submit(way, &graph, launch_step, s);
        if (waits && !s->publishes) CU(cuStreamSynchronize(stream));
        while (s->publishes && !s->host->full) continue;
    }
    CU(cuStreamSynchronize(stream));
    trial_stop(FIRST_STEPS);
    device_read(subject->found, s->arrays[0], subject->size);
    device_close(graph);
}

void run_transport(trial *t) {
    transport subject;
    form way = device_open(t);
    transport_create(&subject, t);
    stepping s = {subject.n, t->variant && way == BEST, .publish = device_kernel(TRANSPORT_KERNELS, "publish")};
    for (int i = 0; i < TRANSPORT_TERMS; i++)
        s.kernels[i] = device_kernel(TRANSPORT_KERNELS, TRANSPORT_KERNEL_NAMES[i]);
    s.mapped = device_mapped(sizeof *s.host, (void **)&s.host);
    while (trial_next(t))
        for (size_t round = 0; round < t->count; round++, transport_check(&subject))
            run_afresh(&s, &subject, way, t->variant);
    CU(cuMemFreeHost(s.host));
    transport_destroy(&subject);
}
