#include "base/isolate.h"

#include "base/float_mode.h"
#include "base/stack.h"

#include <locale.h>

/* Sources at the front end's limits need under 8 MiB, which is also what clang asks for. Sanitizers need more. */
enum { STACK_SIZE = 32 << 20 };

typedef struct isolated_call {
    slc_status (*work)(void *data);
    void *data;
    slc_status status;
} isolated_call;

static _Thread_local bool is_isolated;

static void run_with_defaults(void *data) {
    isolated_call *call = data;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        call->status = fail_no_memory();
        return;
    }
    locale_t before = uselocale(plain);
    float_mode mode;
    float_mode_enter(&mode);
    is_isolated = true;
    call->status = call->work(call->data);
    is_isolated = false;
    float_mode_leave(&mode);
    uselocale(before);
    freelocale(plain);
}

slc_status isolate(slc_status (*work)(void *data), void *data) {
    if (is_isolated) return work(data);
    call_stack stack = {0};
    isolated_call call = {work, data, stack_reserve(&stack, STACK_SIZE)};
    if (!call.status) stack_call(&stack, run_with_defaults, &call);
    stack_free(&stack);
    return call.status;
}
