/* Stands in for NVRTC 12, which still has Volta. It answers only the questions that loading asks. */
int nvrtcVersion(int *major, int *minor) {
    *major = 12, *minor = 0;
    return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
    *count = 1;
    return 0;
}

int nvrtcGetSupportedArchs(int *architectures) {
    *architectures = 70;
    return 0;
}

#define FAILS(name)                                                                                                    \
    int nvrtc##name(void) { return 1; }
/* clang-format off */
FAILS(GetErrorString) FAILS(CreateProgram) FAILS(DestroyProgram) FAILS(AddNameExpression) FAILS(CompileProgram)
FAILS(GetLoweredName) FAILS(GetProgramLogSize) FAILS(GetProgramLog) FAILS(GetCUBINSize) FAILS(GetCUBIN)
FAILS(GetPTXSize) FAILS(GetPTX)
