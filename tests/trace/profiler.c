/* Attaches to NVTX as Nsight does, and appends each range's name to the file that TEST_RANGES names. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

static void note(const char *sign, const char *name) {
    FILE *file = fopen(getenv("TEST_RANGES"), "a");
    if (!file) abort();
    fprintf(file, "%s%s\n", sign, name);
    fclose(file);
}

static int push(const char *name) {
    note("+", name);
    return 0;
}

static int pop(void) {
    note("-", "");
    return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable functions;
    unsigned count;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &count)) return 0;
    *functions[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *functions[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
