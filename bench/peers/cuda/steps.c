/* The launches of a job of everyday.h, and a read-back. A graph holds one step, and is captured during the first. */
#include "common/realistic.h"
#include "peers/cuda/device.h"

#include <stdatomic.h>

typedef struct mailbox { /* as `publish` in prelude.cuh writes it */
    unsigned char bytes[READ_BACK];
    _Atomic uint64_t full;
} mailbox;

typedef struct stepping {
    realistic subject;
    form way;
    CUfunction kernels[JOB_MAX_STEPS], publish;
    CUdeviceptr buffers[JOB_MAX_BUFFERS];
    CUgraphExec graph;
    mailbox *host;
} stepping;

static void launch_step(stepping *s) {
    job *launches = s->subject.chosen.work;
    for (size_t i = 0; i < launches->step_count; i++) {
        job_step *next = &launches->steps[i];
        const size_t *size = next->range.size, *group = next->range.group;
        void *arguments[JOB_MAX_ARGS];
        for (size_t k = 0; k < next->arg_count; k++)
            arguments[k] =
                next->args[k].kind == JOB_VALUE ? (void *)next->args[k].value : &s->buffers[next->args[k].number];
        unsigned threads[] = {group[0] ? group[0] : size[0], group[0] ? group[1] : 1};
        device_launch_2d(s->kernels[i], (unsigned[]){size[0] / threads[0], size[1] / threads[1]}, threads, arguments);
    }
    CUdeviceptr *output = &s->buffers[s->subject.chosen.output];
    if (s->way == BEST)
        device_launch(s->publish, 1, 1, (void *[]){output, (void *)&s->host});
    else
        CU(cuMemcpyDtoHAsync(s->host->bytes, *output, READ_BACK, stream));
}

static void take_step(void *data) {
    stepping *s = data;
    if (s->way != STREAM && !s->graph) {
        device_begin_capture();
        launch_step(s);
        s->graph = device_end_capture();
    }
    s->host->full = 0;
    if (s->graph)
        CU(cuGraphLaunch(s->graph, stream));
    else
        launch_step(s);
    if (s->way != BEST) CU(cuStreamSynchronize(stream));
    while (s->way == BEST && !s->host->full) continue;
    memcpy(s->subject.result, s->host->bytes, READ_BACK);
}

static void read_result(void *data) {
    stepping *s = data;
    const program *chosen = &s->subject.chosen;
    device_read(s->subject.result, s->buffers[chosen->output], chosen->work->sizes[chosen->output]);
}

void run_steps(trial *t) {
    stepping s = {.way = device_open(t)};
    realistic_create(&s.subject, t);
    const job *launches = s.subject.chosen.work;
    source_file file = strcmp(t->variant, "decode") == 0 ? INFERENCE_KERNELS : MULTIGRID_KERNELS;
    for (size_t i = 0; i < launches->step_count; i++) s.kernels[i] = device_kernel(file, launches->steps[i].kernel);
    s.publish = device_kernel(file, "publish");
    for (size_t i = 0; i < launches->buffer_count; i++)
        s.buffers[i] = device_buffer(launches->sizes[i], launches->contents[i], launches->sizes[i]);
    CU(cuMemHostAlloc((void **)&s.host, sizeof *s.host, CU_MEMHOSTALLOC_DEVICEMAP));
    realistic_time_steps(&s.subject, t, take_step, read_result, &s);
    device_close(s.graph);
    CU(cuMemFreeHost(s.host));
    realistic_destroy(&s.subject);
}
