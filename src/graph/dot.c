/* Draws a graph in Graphviz's DOT language: a box for each node, with its label and its ranges, in a
 * cluster for each partition that a plan with default options would have. */
#include "base/utf8.h"
#include "core/objects/buffer.h"
#include "graph/graph.h"
#include "graph/layout.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Inside a quoted label, where Graphviz reads backslashes and HTML entities, and expects UTF-8. */
static void add_quoted(text *to, const char *words) {
    for (const unsigned char *at = (const unsigned char *)words; *at; at++) {
        size_t length = utf8_length(at);
        if (*at == '"' || *at == '\\')
            text_format(to, "\\%c", *at);
        else if (*at == '&')
            text_add(to, "&amp;");
        else if (*at == '\n')
            text_add(to, "\\n");
        else if (*at < ' ' || *at == 0x7f || !length)
            text_format(to, "\\\\x%02x", *at);
        else
            text_add_bytes(to, at, length);
        at += length ? length - 1 : 0;
    }
}

static void draw_node(text *to, slc_graph *graph, uint32_t index) {
    const slot *place = &graph->outline.slots.items[index];
    const request *its = &place->node->request;
    text_format(to, "        n%u [label=\"", index);
    if (place->node->label) {
        add_quoted(to, place->node->label);
        text_add(to, "\\n");
    }
    add_quoted(to, place->nesting == NESTING_HEAD   ? "nested plan begins"
                   : place->nesting == NESTING_TAIL ? "nested plan ends"
                                                    : command_kind_name(its->kind, its->operation));
    for (const use *each = its->uses; each < its->uses + its->use_count; each++) {
        const char *verb = !(each->flags & USE_EXCLUDES) ? "reads" : each->flags & USE_NEEDS ? "writes" : "discards";
        const char *name = buffer_name(each->buffer);
        text_format(to, "\\n%s ", verb);
        if (name)
            add_quoted(to, name);
        else
            text_format(to, "buffer %u", tracker_buffer_number(&graph->tracker, each->buffer));
        region bytes = each->region;
        if (bytes.pitch)
            text_format(to, ", %zu rows of %zu bytes from %zu, %zu apart", bytes.rows, bytes.size, bytes.offset,
                        bytes.pitch);
        else
            text_format(to, " [%zu, %zu)", bytes.offset, bytes.offset + bytes.size);
    }
    text_format(to, "\"%s];\n", node_is_task(place->node) ? ", style=rounded" : "");
}

static slc_status draw(text *to, slc_graph *graph) {
    layout stages = {0};
    topology edges = {0};
    slc_status status = outline_derive_edges(&graph->outline, &graph->tracker) &&
                                topology_of_outline(&edges, &graph->outline, &graph->tracker)
                            ? layout_make(&stages, &graph->outline, &graph->tracker, &(slc_plan_options){0})
                            : fail_no_memory();
    text_add(to, "digraph sluice {\n    node [shape=box];\n");
    for (size_t i = 0; !status && i < stages.stages.count; i++) {
        const stage *each = &stages.stages.items[i];
        text_format(to, "    subgraph cluster_%zu {\n        label=\"partition %zu: %s\";\n", i, i,
                    each->is_task       ? "task"
                    : each->single_path ? "single path"
                                        : "true edges");
        for (uint32_t member = 0; member < each->count; member++) draw_node(to, graph, each->members[member]);
        text_add(to, "    }\n");
    }
    for (uint32_t at = 0; !status && at < edges.count; at++)
        for (uint32_t e = edges.edge_start.items[at]; e < edges.edge_start.items[at + 1]; e++)
            text_format(to, "    n%u -> n%u;\n", edges.edges.items[e], at);
    text_add(to, "}\n");
    topology_free(&edges);
    layout_free(&stages, graph->handle.context);
    return !status && to->failed ? fail_no_memory() : status;
}

static slc_status write_file(const char *path, const text *contents) {
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(contents->data, 1, contents->size, file) == contents->size;
    if (file && fclose(file)) is_written = false;
    return is_written ? SLC_OK : fail(SLC_IO_FAILED, "cannot write %s: %s", path, strerror(errno));
}

slc_status slc_graph_write_dot(slc_graph *graph, const char *path) {
    slc_status status = handle_check(graph, HANDLE_GRAPH, "graph", NULL);
    if (!status && !path) status = fail(SLC_INVALID, "path is NULL");
    if (status) return answer(__func__, status);
    text drawing = {0};
    pthread_mutex_lock(&graph->lock);
    status = draw(&drawing, graph);
    pthread_mutex_unlock(&graph->lock);
    if (!status) status = write_file(path, &drawing);
    text_free(&drawing);
    return answer(__func__, status);
}
