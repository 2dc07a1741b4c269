/* One step of a GPT-2 decoder: from a token and its position to the likeliest next token. Weights are halves, and
 * everything else is a float. model.h says how the weights lie, and has the same sizes of groups. */
#define HEAD 64     /* the width of an attention head */
#define CONTEXT 128 /* positions in the cache */

/* The two numbers that change with each step. They are plain arguments here. A hand-built CUDA graph cannot change its
 * arguments cheaply, so the benchmark's peer makes this a type that fetches them from memory. */
#ifndef VARYING
#define VARYING int
#endif

kernel void embed(global float *x, global const half *words, global const half *places, int n, VARYING token,
                  VARYING position) {
    int i = get_global_id(0), word = token, place = position;
    if (i < n) x[i] = vload_half(word * n + i, words) + vload_half(place * n + i, places);
}

/* One group. `weights` has the gains and then the biases. */
kernel void layer_norm(global float *y, global const float *x, global const half *weights, int n) {
    int first = get_local_id(0), stride = get_local_size(0);
    float sum = 0, squares = 0;
    for (int i = first; i < n; i += stride) sum += x[i];
    float mean = work_group_reduce_add(sum) / n;
    for (int i = first; i < n; i += stride) squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrt(work_group_reduce_add(squares) / n + 1e-5f);
    for (int i = first; i < n; i += stride)
        y[i] = (x[i] - mean) * scale * vload_half(i, weights) + vload_half(n + i, weights);
}

float dot_by_group(global const half *row, global const float *x, int n) {
    float sum = 0;
    for (int i = get_local_id(0); i < n / 4; i += get_local_size(0))
        sum += dot(vloada_half4(i, row), ((global const float4 *)x)[i]);
    return work_group_reduce_add(sum);
}

/* A group for each row. `weights` has the rows and then their biases. */
kernel void linear(global float *y, global const float *x, global const half *weights, int n, int rows) {
    int row = get_group_id(0);
    float sum = dot_by_group(weights + row * n, x, n);
    if (get_local_id(0) == 0) y[row] = sum + vload_half(rows * n + row, weights);
}

/* A group for each word. */
kernel void score_words(global float *logits, global const float *x, global const half *words, int n) {
    int word = get_group_id(0);
    float sum = dot_by_group(words + word * n, x, n);
    if (get_local_id(0) == 0) logits[word] = sum;
}

/* A group of CONTEXT for each head. It adds the head's key and value to the cache, and attends to all that are there. */
kernel void attend(global float *y, global float *cache, global const float *qkv, int n, VARYING position) {
    local float shares[CONTEXT];
    int l = get_local_id(0), head = get_group_id(0) * HEAD, last = position;
    global float *keys = cache + head * CONTEXT, *values = keys + n * CONTEXT;
    if (l < HEAD) {
        keys[last * HEAD + l] = qkv[n + head + l];
        values[last * HEAD + l] = qkv[2 * n + head + l];
    }
    barrier(CLK_GLOBAL_MEM_FENCE);

    float score = -INFINITY;
    if (l <= last) {
        global const float4 *query = (global const float4 *)(qkv + head), *key = (global const float4 *)(keys + l * HEAD);
        score = 0;
        for (int i = 0; i < HEAD / 4; i++) score += dot(query[i], key[i]);
        score *= rsqrt((float)HEAD);
    }
    float share = exp(score - work_group_reduce_max(score));
    shares[l] = share / work_group_reduce_add(share);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (l < HEAD) {
        float mixed = 0;
        for (int t = 0; t <= last; t++) mixed += shares[t] * values[t * HEAD + l];
        y[head + l] = mixed;
    }
}

kernel void gelu(global float *x, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float v = x[i];
    x[i] = 0.5f * v * (1 + tanh(0.7978846f * (v + 0.044715f * v * v * v)));
}

kernel void add(global float *x, global const float *y, int n) {
    int i = get_global_id(0);
    if (i < n) x[i] += y[i];
}

/* The word with the greatest logit, and the first of them in a tie: each group names a candidate, and then one group
 * with a work-item for each candidate chooses. */
kernel void shortlist(global int *candidates, global const float *logits, int words) {
    float most = -INFINITY;
    int best = 0;
    for (int word = get_global_id(0); word < words; word += get_global_size(0))
        if (logits[word] > most) most = logits[word], best = word;
    float top = work_group_reduce_max(most);
    best = work_group_reduce_min(most == top ? best : words - 1);
    if (get_local_id(0) == 0) candidates[get_group_id(0)] = best;
}

kernel void choose(global int *token, global const int *candidates, global const float *logits, int words) {
    int word = candidates[get_local_id(0)];
    float logit = logits[word], top = work_group_reduce_max(logit);
    word = work_group_reduce_min(logit == top ? word : words - 1);
    if (get_local_id(0) == 0) *token = word;
}
