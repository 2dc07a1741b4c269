#include "lang/host.h"

#include <dlfcn.h>
#include <pthread.h>

#ifdef __x86_64__
#include <cpuid.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool has_f16c;
static void *vector_library;

bool host_has_fma(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

static void look(void) {
    unsigned registers[4] = {0};
    __get_cpuid(1, &registers[0], &registers[1], &registers[2], &registers[3]);
    has_f16c = __builtin_cpu_supports("avx") && registers[2] & bit_F16C;
    /* Global, so that a kernel finds it even if its compiler was made for an older C library. */
    if (host_has_fma()) vector_library = dlopen("libmvec.so.1", RTLD_LAZY | RTLD_GLOBAL);
}

size_t host_vector_bytes(void) {
    return __builtin_cpu_supports("avx512vl") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
}

bool host_converts_halves(void) { return !pthread_once(&once, look) && has_f16c; }

bool host_has_vector_function(const char *symbol) {
    return !pthread_once(&once, look) && vector_library && dlsym(vector_library, symbol);
}
#else
size_t host_vector_bytes(void) { return 16; }
bool host_has_fma(void) { return false; }
bool host_converts_halves(void) { return false; }
bool host_has_vector_function(const char *symbol) { return (void)symbol, false; }
#endif
