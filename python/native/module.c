/* The module: gathers each file's types and functions. */
#include "binding.h"

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "sluice._native", .m_size = -1};
    PyTypeObject *types[] = {&handle_type,  &event_type,  &range_type, &access_type,
                             &program_type, &kernel_type, &queue_type};
    PyMethodDef *functions[] = {handle_functions, lifetime_functions, context_functions, wrapped_functions,
                                range_functions,  graph_functions,    dlpack_functions};

    PyObject *module = PyModule_Create(&definition);
    bool failed = !module || PyModule_AddStringConstant(module, "version", slc_version());
    for (size_t i = 0; !failed && i < Py_ARRAY_LENGTH(types); i++) failed = PyModule_AddType(module, types[i]);
    for (size_t i = 0; !failed && i < Py_ARRAY_LENGTH(functions); i++)
        failed = PyModule_AddFunctions(module, functions[i]);
    if (failed) Py_CLEAR(module);
    return module;
}
