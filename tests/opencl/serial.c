/* Lets one thread at a time into the driver. */
#include "serial.h"

#include <pthread.h>
#include <string.h>

/* Every OpenCL parameter and result is an integer or a pointer, and no function has more than 14. So on the 64-bit
 * ABIs that the library runs on, one type can pass any call on. */
#define WORDS(type)                                                                                                    \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l, type m, type n
typedef uintptr_t any_function(WORDS(uintptr_t));

static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

#define DEFINE(name)                                                                                                   \
    static any_function *real_##name;                                                                                  \
    static uintptr_t serial_##name(WORDS(uintptr_t)) {                                                                 \
        pthread_mutex_lock(&turn);                                                                                     \
        uintptr_t result = real_##name(WORDS());                                                                       \
        pthread_mutex_unlock(&turn);                                                                                   \
        return result;                                                                                                 \
    }
OPENCL_1_2_FUNCTIONS(DEFINE)

void serialize(cl_icd_dispatch *table) {
#define REPLACE(name)                                                                                                  \
    memcpy(&real_##name, &table->cl##name, sizeof real_##name);                                                        \
    memcpy(&table->cl##name, &(any_function *){serial_##name}, sizeof real_##name);
    OPENCL_1_2_FUNCTIONS(REPLACE)
}
