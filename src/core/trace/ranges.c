#include "core/trace/ranges.h"

#include "core/objects/batch.h"

#include <string.h>

#ifdef SLUICE_HAS_NVTX
#include <nvtx3/nvToolsExt.h>

/* A profiler attaches by naming its library there. */
bool ranges_are_wanted(void) { return getenv("NVTX_INJECTION64_PATH") != NULL; }
static void push(const char *name) { nvtxRangePushA(name); }
void range_pop(void) { nvtxRangePop(); }
#else
bool ranges_are_wanted(void) { return false; }
static void push(const char *name) { (void)name; }
void range_pop(void) {}
#endif

static const char *title_of(const command *of) {
    return of->label ? of->label : command_kind_name(of->kind, &of->operation);
}

void range_push_command(const command *of) { push(title_of(of)); }

void range_push_replay(const batch *of) {
    enum { MOST_NAMED = 8 };
    const char *named[MOST_NAMED];
    size_t count = 0;
    text name = {0};
    for (size_t i = 0; i < of->job.work.count && count < MOST_NAMED; i++) {
        size_t same = 0;
        named[count] = title_of(batch_command(of, i));
        while (strcmp(named[same], named[count]) != 0) same++;
        if (same < count) continue;
        text_format(&name, "%s%s", count ? ", " : "replay: ", named[count]);
        count++;
    }
    push(text_string(&name));
    text_free(&name);
}
