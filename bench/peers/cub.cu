/* CUB's device-wide sum, with its scratch memory allocated once. */
#include "common/model.h"

#include <cub/device/device_reduce.cuh>

#define CU(call)                                                                                                       \
    do {                                                                                                               \
        if (cudaError_t status = (call)) trial_fail("%s gave %s", #call, cudaGetErrorName(status));                    \
    } while (0)

static void run_sum(trial *t) {
    size_t bytes = t->size * sizeof(double), scratch_size = 0;
    double *host = (double *)trial_allocate(bytes), *terms, *total, found[MOST_SUMS];
    void *scratch;
    if (cudaSetDevice(0)) trial_skip("no CUDA device");
    for (size_t i = 0; i < t->size; i++) host[i] = sum_term(i);
    CU(cudaMalloc(&terms, bytes));
    CU(cudaMalloc(&total, sizeof found));
    CU(cudaMemcpy(terms, host, bytes, cudaMemcpyHostToDevice));
    CU(cub::DeviceReduce::Sum(nullptr, scratch_size, terms, total, (int)t->size));
    CU(cudaMalloc(&scratch, scratch_size));
    while (trial_next(t)) {
        size_t rounds = sum_rounds(t);
        CU(cudaMemset(total, 0, sizeof found));
        CU(cudaDeviceSynchronize());
        trial_start();
        for (size_t round = 0; round < rounds; round++)
            CU(cub::DeviceReduce::Sum(scratch, scratch_size, terms, total + round, (int)t->size));
        CU(cudaDeviceSynchronize());
        trial_stop(bytes * t->count);
        CU(cudaMemcpy(found, total, sizeof found, cudaMemcpyDeviceToHost));
        for (size_t round = 0; round < rounds; round++) check_sum(t, found[round]);
    }
    for (void *memory : {(void *)terms, (void *)total, scratch}) CU(cudaFree(memory));
    trial_free(host, bytes);
}

int main() {
    static const work WORKS[] = {{"sum", run_sum}, {}};
    return trial_serve(WORKS);
}
