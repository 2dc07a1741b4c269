/* Breadth-first search, a level a launch, with a work-item for every vertex. */

typedef struct {
    int first_edge;
    int degree;
} Vertex;

#define UNSEEN (-1)

__kernel void bfs_start(__global int *level, __global char *frontier, __global char *next, const int source) {
    int v = get_global_id(0);
    level[v] = v == source ? 0 : UNSEEN;
    frontier[v] = v == source;
    next[v] = false;
}

/* Several work-items may mark one neighbour, all with the same value. */
__kernel void bfs_expand(const __global Vertex *vertices, const __global int *edges, const __global int *level,
                         const __global char *frontier, __global char *next, const int count) {
    int v = get_global_id(0);
    if (v < count && frontier[v]) {
        for (int e = vertices[v].first_edge; e < vertices[v].first_edge + vertices[v].degree; e++) {
            int neighbour = edges[e];
            if (level[neighbour] == UNSEEN) next[neighbour] = true;
        }
    }
}

__kernel void bfs_commit(__global int *level, __global char *frontier, __global char *next, const int count,
                         const int depth) {
    int v = get_global_id(0);
    if (v >= count) return;
    frontier[v] = next[v];
    if (next[v]) {
        level[v] = depth;
        next[v] = false;
    }
}
