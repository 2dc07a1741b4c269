/* Graphs and plans. */
#include "binding.h"

/* Opens a function of the module: declares its first argument, a handle, and parses that and the rest. */
#define TAKE(name, wanted, format, ...)                                                                                \
    (void)module;                                                                                                      \
    wanted_handle name = {.kind = (wanted)};                                                                           \
    if (!PyArg_ParseTuple(args, "O&" format, to_handle, &(name), ##__VA_ARGS__)) return NULL

static PyObject *create_graph(PyObject *module, PyObject *args) {
    TAKE(device, DEVICE_HANDLE, "");
    slc_graph *graph;
    slc_status status = slc_graph_create(device.pointer, &graph);
    return status ? raise_status(status) : handle_new(&handle_type, GRAPH_HANDLE, graph, device.object);
}

static PyObject *record(PyObject *module, PyObject *args) {
    wanted_handle queue = {.kind = QUEUE_HANDLE};
    TAKE(graph, GRAPH_HANDLE, "O&", to_handle, &queue);
    return none_or_raise(slc_graph_record(graph.pointer, queue.pointer));
}

static PyObject *stop(PyObject *module, PyObject *args) {
    TAKE(graph, GRAPH_HANDLE, "");
    return none_or_raise(slc_graph_stop(graph.pointer));
}

static PyObject *add_edge(PyObject *module, PyObject *args) {
    wanted_handle from = {.kind = EVENT_HANDLE}, to = from;
    TAKE(graph, GRAPH_HANDLE, "O&O&", to_handle, &from, to_handle, &to);
    return none_or_raise(slc_graph_add_edge(graph.pointer, from.pointer, to.pointer));
}

static PyObject *write_dot(PyObject *module, PyObject *args) {
    const char *path;
    TAKE(graph, GRAPH_HANDLE, "y", &path);
    return none_or_raise(slc_graph_write_dot(graph.pointer, path));
}

static PyObject *finalize(PyObject *module, PyObject *args) {
    int profiling;
    size_t lanes;
    TAKE(graph, GRAPH_HANDLE, "pO&", &profiling, to_size, &lanes);
    slc_plan_options options = {.profiling = profiling, .lanes = Py_MIN(lanes, UINT32_MAX)};
    slc_plan *plan;
    slc_status status;
    WITHOUT_LOCK(status = slc_graph_finalize(graph.pointer, &options, &plan));
    return status ? raise_status(status)
                  : handle_new(&handle_type, PLAN_HANDLE, plan, ((handle *)graph.object)->parent);
}

static PyObject *describe_plan(PyObject *module, PyObject *args) {
    TAKE(plan, PLAN_HANDLE, "");
    slc_plan_info info = {0};
    slc_status status = slc_plan_describe(plan.pointer, &info);
    return status ? raise_status(status)
                  : Py_BuildValue("nnn", info.nodes, info.partitions, info.single_path_partitions);
}

static PyObject *set_argument(PyObject *module, PyObject *args) {
    wanted_handle node = {.kind = EVENT_HANDLE};
    size_t index;
    PyObject *value;
    TAKE(plan, PLAN_HANDLE, "O&O&O", to_handle, &node, to_size, &index, &value);
    PyObject *launched = ((handle *)node.object)->parent;
    if (!Py_IS_TYPE(launched, &kernel_type)) return PyErr_Format(PyExc_TypeError, "the node is not a launch");
    slc_device *device = ((handle *)((handle *)plan.object)->parent)->pointer;
    if (((kernel *)launched)->built_on != device && !kernel_build_on((kernel *)launched, device, NULL)) return NULL;
    arguments converted;
    PyObject *result = NULL;
    if (arguments_convert(&converted, ((kernel *)launched)->current, index, &value, 1))
        result = none_or_raise(slc_plan_set_arg(plan.pointer, node.pointer, index, converted.args));
    arguments_free(&converted);
    return result;
}

static PyObject *set_range(PyObject *module, PyObject *args) {
    wanted_handle node = {.kind = EVENT_HANDLE};
    PyObject *size, *group, *offset;
    TAKE(plan, PLAN_HANDLE, "O&OOO", to_handle, &node, &size, &group, &offset);
    slc_range items;
    if (!parse_range(size, group, offset, &items)) return NULL;
    return none_or_raise(slc_plan_set_range(plan.pointer, node.pointer, items));
}

static PyObject *update_plan(PyObject *module, PyObject *args) {
    wanted_handle graph = {.kind = GRAPH_HANDLE};
    TAKE(plan, PLAN_HANDLE, "O&", to_handle, &graph);
    return none_or_raise(slc_plan_update(plan.pointer, graph.pointer));
}

PyMethodDef graph_functions[] = {
    {"create_graph", create_graph, METH_VARARGS, NULL},
    {"record", record, METH_VARARGS, NULL},
    {"stop", stop, METH_VARARGS, NULL},
    {"add_edge", add_edge, METH_VARARGS, NULL},
    {"write_dot", write_dot, METH_VARARGS, NULL},
    {"finalize", finalize, METH_VARARGS, NULL},
    {"describe_plan", describe_plan, METH_VARARGS, NULL},
    {"set_argument", set_argument, METH_VARARGS, NULL},
    {"set_range", set_range, METH_VARARGS, NULL},
    {"update_plan", update_plan, METH_VARARGS, NULL},
    {0},
};
