#include "driver_calls.h"

#include "shortage.h"
#include "support/test.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdint.h>

enum { MOST_FUNCTIONS = MOST_SOURCES - 1, MOST_KINDS = 32, MOST_ARGUMENTS = 14 };

/* The calling conventions of 64-bit Linux give each such argument a word, and let a function ignore later ones. */
typedef uintptr_t word;
#define EACH_ARGUMENT(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13)
#define PARAMETER(n) word a##n
typedef word any_function(EACH_ARGUMENT(PARAMETER));

typedef struct function {
    char name[64];
    any_function *real;
    const driver_rules *driver;
    const call_rule *rule;
} function;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* All under `lock`, except that a function never changes once it is listed. */
static function functions[MOST_FUNCTIONS];
static size_t function_count;
static struct {
    const char *name;
    long change;
} kinds[MOST_KINDS];

static const driver_rules *const DRIVERS[] = {&gpu_call_rules, &opencl_rules};

const driver_rules *driver_rules_of(const char *backend) {
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++)
        if (!fnmatch(DRIVERS[i]->backends, backend, FNM_EXTMATCH)) return DRIVERS[i];
    return NULL;
}

const char *driver_function(size_t source) {
    pthread_mutex_lock(&lock);
    const char *name = source - 1 < function_count ? functions[source - 1].name : NULL;
    pthread_mutex_unlock(&lock);
    return name;
}

/* ---- Objects ---- */

static void count_object(const char *kind, long change) {
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (kinds[i].name && strcmp(kinds[i].name, kind) != 0) CHECK_LT(++i, MOST_KINDS);
    kinds[i].name = kind;
    kinds[i].change += change;
    pthread_mutex_unlock(&lock);
}

void driver_objects_mark(void) {
    pthread_mutex_lock(&lock);
    memset(kinds, 0, sizeof kinds);
    pthread_mutex_unlock(&lock);
}

const char *driver_objects_changed(long *by) {
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < MOST_KINDS - 1 && !kinds[i].change) i++;
    const char *kind = kinds[i].change ? kinds[i].name : NULL;
    *by = kinds[i].change;
    pthread_mutex_unlock(&lock);
    return kind;
}

/* ---- Calls ---- */

static void stand_in(const char *name, void *slot);

static word refusal(const function *called, verdict given, const word *arguments) {
    int error = given == REFUSED_ONCE ? called->driver->no_memory : called->driver->broken;
    const call_rule *rule = called->rule;
    if (rule->error_at && arguments[rule->error_at - 1]) *(int *)arguments[rule->error_at - 1] = error;
    return rule->gives_pointer ? 0 : (word)error;
}

static word intercept(size_t index, const word *arguments) {
    const function *called = &functions[index];
    const call_rule *rule = called->rule;
    bool asks_first = !rule->is_spared && (rule->role == CALL_DOES || rule->role == CALL_MAKES);
    verdict given = asks_first ? shortage_ask(index + 1, rule->outlasts) : GRANTED;
    if (given) return refusal(called, given, arguments);

#define GIVEN(n) arguments[n]
    word result = called->real(EACH_ARGUMENT(GIVEN));
    bool has_succeeded = rule->gives_pointer ? result != 0 : (int)result == 0;
    if (rule->role == CALL_FINDS && has_succeeded)
        stand_in((const char *)arguments[rule->object_at - 1],
                 rule->gives_pointer ? &result : (void *)arguments[rule->object_at]);
    if (rule->role == CALL_MAKES && has_succeeded && (!rule->object_at || arguments[rule->object_at - 1]))
        count_object(rule->object, 1);
    if (rule->role == CALL_FREES) count_object(rule->object, -1);
    if (!rule->is_spared && (rule->role == CALL_FREES || (rule->role == CALL_WAITS && has_succeeded)))
        given = shortage_ask(index + 1, rule->outlasts);
    return given ? refusal(called, given, arguments) : result;
}

/* A stand-in knows which function it is only by being a function of its own. */
/* clang-format off */
#define SIXTEEN(X, high)                                                                                               \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)                            \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_INDEX(X)                                                                                                  \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6)    \
    SIXTEEN(X, 0x7) SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) SIXTEEN(X, 0xc) SIXTEEN(X, 0xd)    \
    SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */
#define NAME(n) a##n
#define DEFINE(index)                                                                                                  \
    static word stand_in_##index(EACH_ARGUMENT(PARAMETER)) {                                                           \
        return intercept(index, (word[MOST_ARGUMENTS]){EACH_ARGUMENT(NAME)});                                          \
    }
EACH_INDEX(DEFINE)
#define LIST(index) stand_in_##index,
static any_function *const STAND_INS[MOST_FUNCTIONS] = {EACH_INDEX(LIST)};

/* ---- Look-ups ---- */

static bool find_rule(function *found) {
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++) {
        found->driver = DRIVERS[i];
        for (found->rule = found->driver->rules; found->rule->names; found->rule++)
            if (!fnmatch(found->rule->names, found->name, FNM_EXTMATCH)) return found->rule->role != CALL_CANNOT_FAIL;
    }
    return false;
}

static void stand_in(const char *name, void *slot) {
    function found = {0};
    snprintf(found.name, sizeof found.name, "%s", name);
    memcpy((void *)&found.real, slot, sizeof found.real);
    if (!found.real || !find_rule(&found)) return;
    pthread_mutex_lock(&lock);
    size_t index = 0;
    while (index < function_count && (functions[index].real != found.real || strcmp(functions[index].name, name) != 0))
        index++;
    CHECK_LT(index, MOST_FUNCTIONS);
    if (index == function_count) functions[function_count++] = found;
    pthread_mutex_unlock(&lock);
    memcpy(slot, (const void *)&STAND_INS[index], sizeof *STAND_INS);
}

// NOLINTBEGIN(bugprone-reserved-identifier): --wrap dictates the names
slc_status __real_library_function(void *library, const char *name, void *slot);
slc_status __wrap_library_function(void *library, const char *name, void *slot) {
    slc_status status = __real_library_function(library, name, slot);
    stand_in(name, slot);
    return status;
}
// NOLINTEND(bugprone-reserved-identifier)
