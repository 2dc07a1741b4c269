/* Element-wise work, with scalars and with vectors. peers/plain.c does the same in C. */
#define SCALE_AND_ADD(name, T)                                                                                         \
    kernel void name(global T *y, global const T *a, global const T *b, int n) {                                       \
        int i = get_global_id(0);                                                                                      \
        if (i < n) y[i] = fmax(a[i] * 1.5f + b[i], 0.0f);                                                              \
    }
SCALE_AND_ADD(relu_float, float)
SCALE_AND_ADD(relu_float4, float4)

kernel void special(global float *y, global const float *a, global const float *b, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = tanh(a[i]) + erf(b[i]) + pow(fabs(a[i]), b[i]) + atan2(a[i], b[i]);
}
