/* The everyday jobs in plain C on one thread: a function for each kernel, with the loops that a C programmer would
 * write. The compiler may reorder sums and call glibc's vector math, and halves are converted by F16C. */
#include "common/realistic.h"

#include <math.h>
#include <string.h>

#ifdef __F16C__
#include <immintrin.h>
#endif

#if defined(__x86_64__) && __GLIBC_PREREQ(2, 35) && !defined(__clang__)
#define VECTORIZED __attribute__((simd("notinbranch"), const))
VECTORIZED float tanhf(float), erff(float), powf(float, float), atan2f(float, float), expf(float);
#endif

/* A step's arguments: its buffers and its ints, each in their order. */
typedef struct call {
    void *buffer[JOB_MAX_ARGS];
    int number[JOB_MAX_ARGS], items;
    void (*function)(const struct call *);
} call;

enum { GROUP = 32 }; /* as in inference.cl */

/* ---- inference.cl ---- */

#ifdef __F16C__
static float widen(uint16_t bits) { return _cvtsh_ss(bits); }

static float dot_row(const uint16_t *row, const float *x, int n) {
    __m256 sum = {0};
    for (int i = 0; i < n; i += 8)
        sum += _mm256_cvtph_ps(_mm_loadu_si128((const void *)(row + i))) * _mm256_loadu_ps(x + i);
    return sum[0] + sum[1] + sum[2] + sum[3] + sum[4] + sum[5] + sum[6] + sum[7];
}

static void embed(const call *c) {
    float *x = c->buffer[0];
    for (int i = 0; i < c->items; i++) x[i] = widen(((const uint16_t *)c->buffer[1])[c->number[0] + i]);
}

static void rms_norm(const call *c) {
    float *restrict y = c->buffer[0], *restrict x = c->buffer[2], sum = 0;
    const uint16_t *weights = (const uint16_t *)c->buffer[1] + c->number[1];
    int n = c->number[0];
    for (int i = 0; i < n; i++) sum += x[i] * x[i];
    float scale = 1 / sqrtf(sum / (float)n + 1e-5f);
    for (int i = 0; i < n; i++) y[i] = x[i] * scale * (1 + widen(weights[i]));
}

static void multiply(const call *c, int rows, int at, bool adds) {
    float *y = c->buffer[0];
    const uint16_t *weights = (const uint16_t *)c->buffer[1] + at;
    for (int row = 0, n = c->number[0]; row < rows; row++)
        y[row] = (adds ? y[row] : 0) + dot_row(weights + row * n, c->buffer[2], n);
}

static void project(const call *c) { multiply(c, c->items / GROUP, c->number[1], c->number[2]); }
static void product(const call *c) { multiply(c, c->number[0], 0, false); }

static void gated(const call *c) {
    float *y = c->buffer[0];
    const uint16_t *weights = (const uint16_t *)c->buffer[1] + c->number[1];
    for (int row = 0, n = c->number[0]; row < c->items / GROUP; row++) {
        float gate = dot_row(weights + 2 * row * n, c->buffer[2], n);
        y[row] = gate / (1 + expf(-gate)) * dot_row(weights + (2 * row + 1) * n, c->buffer[2], n);
    }
}

static void rotate_and_keep(const call *c) {
    int n = c->number[0], head = c->number[1], position = c->number[3];
    float *qkv = c->buffer[0], *kept = (float *)c->buffer[1] + c->number[2] + position * 2 * n;
    for (int i = 0; i < n; i += 2) {
        float angle = (float)position * powf(10000, -(float)(i % head) / (float)head);
        float cosine = cosf(angle), sine = sinf(angle), q0 = qkv[i], q1 = qkv[i + 1], k0 = qkv[n + i],
              k1 = qkv[n + i + 1];
        qkv[i] = q0 * cosine - q1 * sine, qkv[i + 1] = q0 * sine + q1 * cosine;
        kept[i] = k0 * cosine - k1 * sine, kept[i + 1] = k0 * sine + k1 * cosine;
    }
    memcpy(kept + n, qkv + 2 * n, n * sizeof *kept);
}

static void attend(const call *c) {
    int n = c->number[0], head = c->number[1], position = c->number[3];
    for (int first = 0; first < n; first += head) {
        float *restrict y = (float *)c->buffer[0] + first, score[256], most = -INFINITY, sum = 0;
        const float *q = (const float *)c->buffer[1] + first,
                    *keys = (const float *)c->buffer[2] + c->number[2] + first;
        for (int t = 0; t <= position; t++) {
            float s = 0;
            for (int i = 0; i < head; i++) s += q[i] * keys[t * 2 * n + i];
            score[t] = s / sqrtf((float)head);
            if (score[t] > most) most = score[t];
        }
        for (int t = 0; t <= position; t++) sum += score[t] = expf(score[t] - most);
        memset(y, 0, head * sizeof *y);
        for (int t = 0; t <= position; t++)
            for (int i = 0; i < head; i++) y[i] += score[t] / sum * keys[t * 2 * n + n + i];
    }
}
#endif

/* ---- examples/multigrid/cycle.cl ---- */

#define FOR_EACH_POINT                                                                                                 \
    for (long n = c->number[0], pitch = n + 2, j = 1; j <= n; j++)                                                     \
        for (long i = 1, k = c->number[1] + j * pitch + 1; i <= n; i++, k++)

static void smooth_from_zero(const call *c) {
    float *restrict u = c->buffer[0], *restrict f = c->buffer[1];
    FOR_EACH_POINT u[k] = 0.2f * f[k];
}

static void smooth(const call *c) {
    float *restrict next = c->buffer[0], *restrict u = c->buffer[1], *restrict f = c->buffer[2];
    FOR_EACH_POINT next[k] = 0.2f * (u[k] + u[k - 1] + u[k + 1] + u[k - pitch] + u[k + pitch] + f[k]);
}

static void residual(const call *c) {
    float *restrict r = c->buffer[0], *restrict u = c->buffer[1], *restrict f = c->buffer[2];
    FOR_EACH_POINT r[k] = f[k] - 4 * u[k] + u[k - 1] + u[k + 1] + u[k - pitch] + u[k + pitch];
}

static void coarsen(const call *c) {
    float *restrict f = c->buffer[0], *restrict fine = (float *)c->buffer[1] + c->number[2];
    long wide = 2L * c->number[0] + 3;
    FOR_EACH_POINT {
        const float *r = fine + 2 * j * wide + 2 * i;
        f[k] = *r + 0.5f * (r[-1] + r[1] + r[-wide] + r[wide]) +
               0.25f * (r[-wide - 1] + r[-wide + 1] + r[wide - 1] + r[wide + 1]);
    }
}

/* Two points at a time, which spares the divisions and lets the loop be vectorized. */
static void correct(const call *c) {
    long n = c->number[0], narrow = n / 2 + 2;
    const float *coarse = (const float *)c->buffer[0] + c->number[2];
    for (long j = 1; j <= n; j++) {
        float *restrict u = (float *)c->buffer[0] + c->number[1] + j * (n + 2);
        const float *restrict below = coarse + j / 2 * narrow, *restrict above = coarse + (j + 1) / 2 * narrow;
        for (long i = 0; i < n / 2; i++) {
            float left = below[i] + above[i], right = below[i + 1] + above[i + 1];
            u[2 * i + 1] += 0.25f * (left + right), u[2 * i + 2] += 0.5f * right;
        }
        u[n] += 0.25f * (below[n / 2] + above[n / 2]);
    }
}

/* ---- elementwise.cl ---- */

static void relu(const call *c, int count) {
    float *restrict y = c->buffer[0], *restrict a = c->buffer[1], *restrict b = c->buffer[2];
    for (int i = 0; i < count; i++) y[i] = a[i] * 1.5f + b[i] > 0 ? a[i] * 1.5f + b[i] : 0;
}

static void relu_float(const call *c) { relu(c, c->items); }
static void relu_float4(const call *c) { relu(c, 4 * c->items); }

static void special(const call *c) {
    float *restrict y = c->buffer[0], *restrict a = c->buffer[1], *restrict b = c->buffer[2];
    for (int i = 0, n = c->items; i < n; i++)
        y[i] = tanhf(a[i]) + erff(b[i]) + powf(fabsf(a[i]), b[i]) + atan2f(a[i], b[i]);
}

/* ---- Running a job ---- */

static void prepare(call *made, const job_step *step, void *const *buffers) {
#define NAMED(function)                                                                                                \
    { #function, function }
    static const struct {
        const char *name; /* or a part of it */
        void (*function)(const call *);
    } KERNELS[] = {
#ifdef __F16C__
        NAMED(embed),
        NAMED(rms_norm),
        NAMED(project),
        NAMED(gated),
        NAMED(rotate_and_keep),
        NAMED(attend),
        {"_half", product},
#endif
        NAMED(smooth_from_zero),
        NAMED(smooth),
        NAMED(residual),
        NAMED(coarsen),
        NAMED(correct),
        NAMED(relu_float4),
        NAMED(relu_float),
        NAMED(special)};
    made->items = (int)step->range.size[0];
    made->function = NULL;
    for (size_t i = 0; !made->function && i < sizeof KERNELS / sizeof *KERNELS; i++)
        if (strstr(step->kernel, KERNELS[i].name)) made->function = KERNELS[i].function;
    if (!made->function) trial_skip("%s needs F16C", step->kernel);
    for (size_t i = 0, pointers = 0, numbers = 0; i < step->arg_count; i++) {
        if (step->args[i].kind == JOB_VALUE)
            memcpy(&made->number[numbers++], step->args[i].value, sizeof(int));
        else
            made->buffer[pointers++] = buffers[step->args[i].number];
    }
}

static void run_job(trial *t) {
    realistic subject;
    void *buffers[JOB_MAX_BUFFERS] = {0};
    realistic_create(&subject, t);
    const job *chosen = subject.chosen.work;
    size_t steps = chosen->step_count, buffer_count = chosen->buffer_count;
    for (size_t i = 0; i < buffer_count; i++)
        buffers[i] = memcpy(trial_allocate(chosen->sizes[i]), chosen->contents[i], chosen->sizes[i]);
    call *calls = trial_allocate(steps * sizeof *calls);
    for (size_t i = 0; i < steps; i++) prepare(&calls[i], &chosen->steps[i], buffers);
    for (uint32_t output = subject.chosen.output; trial_next(t); realistic_check(&subject)) {
        trial_start();
        for (size_t round = 0; round < t->count; round++)
            for (size_t i = 0; i < steps; i++) calls[i].function(&calls[i]);
        trial_stop(t->count);
        memcpy(subject.result, buffers[output], chosen->sizes[output]);
    }
    for (size_t i = 0; i < buffer_count; i++) trial_free(buffers[i], chosen->sizes[i]);
    trial_free(calls, steps * sizeof *calls);
    realistic_destroy(&subject);
}

int main(void) {
    static const work WORKS[] = {{"kernels", run_job}, {0}};
    return trial_serve(WORKS);
}
