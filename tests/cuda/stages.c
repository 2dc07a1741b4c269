/* The host's half of staged copies. The cases play the device, and call its callbacks. */
#include "operations.h"

#include "backends/cuda/stage.h"

static gpu_callback *latest_callback;
static gpu_device device;
static stage_queue queue;

static gpu_result allocate(slc_memory kind, size_t size, void **pointer) {
    CHECK_EQ(kind, SLC_HOST_MEMORY);
    return posix_memalign(pointer, 256, size) ? GPU_NO_MEMORY : GPU_OK;
}

static gpu_result free_memory(slc_memory kind, void *pointer) {
    CHECK_EQ(kind, SLC_HOST_MEMORY);
    free(pointer);
    return GPU_OK;
}

static gpu_result note_callback(void *stream, gpu_callback *callback) {
    (void)stream;
    latest_callback = callback;
    return GPU_OK;
}

static void finish(void *unused) {
    (void)unused;
    gpu_stages_retire(&device, &queue, queue.added, true);
    gpu_stages_close(&device);
}

static void start(void) {
    static const gpu_driver driver = {.allocate = allocate, .free = free_memory, .call = note_callback};
    device = (gpu_device){.driver = &driver, .lock = PTHREAD_MUTEX_INITIALIZER};
    queue = (stage_queue){.lock = PTHREAD_MUTEX_INITIALIZER};
    test_defer(finish, NULL);
}

static stage *take(void) {
    stage *taken;
    CHECK_OK(gpu_stage_take(&device, sizeof(int), &taken));
    return taken;
}

static void download(int *to, int value) {
    stage *through = take();
    memcpy(through->bytes, &value, sizeof value);
    gpu_stages_download(&queue, through, &(gpu_box){.to = to, .row_size = sizeof value, .rows = 1});
    gpu_stage_drop(&device, through);
}

/* Where the device will find it. */
static const int *upload(const int *from, bool exposed, bool at_once) {
    stage *through = take();
    CHECK_EQ(gpu_stages_upload(&queue, through, &(gpu_box){.from = from, .row_size = sizeof *from, .rows = 1}, exposed),
             at_once);
    if (!at_once) CHECK_OK(gpu_stages_flush(&device, &queue, NULL));
    gpu_stage_drop(&device, through);
    return (const int *)(const void *)through->bytes;
}

TEST(downloads_land_in_order_as_their_marks_end) {
    start();
    int result = 0;
    download(&result, 1);
    download(&result, 2);
    uint64_t first_mark = queue.added;
    download(&result, 3);
    CHECK_EQ(result, 0);
    gpu_stages_retire(&device, &queue, first_mark, false);
    CHECK_EQ(result, 2);
    CHECK(gpu_stages_pending(&queue));
    gpu_stages_retire(&device, &queue, queue.added, true);
    CHECK_EQ(result, 2);
    CHECK(!gpu_stages_pending(&queue));
}

TEST(an_upload_waits_only_for_a_download_of_its_own_bytes) {
    start();
    int words[3] = {10, 11, 12};
    download(&words[0], 20);
    download(&words[2], 22);
    CHECK_EQ(*upload(&words[1], false, true), 11);
    const int *staged = upload(&words[2], false, false);
    download(&words[2], 32);
    latest_callback->function(latest_callback);
    CHECK_EQ(*staged, 22);
    CHECK_EQ(words[2], 22);
    words[0] = 40; /* as a task behind the callback might */
    gpu_stages_retire(&device, &queue, queue.added, false);
    CHECK_EQ(words[0], 40);
    CHECK_EQ(words[2], 32);
}

TEST(an_upload_behind_others_code_reads_when_its_turn_comes) {
    start();
    int word = 1;
    const int *staged = upload(&word, true, false);
    word = 2;
    latest_callback->function(latest_callback);
    CHECK_EQ(*staged, 2);
}
