#include "driver/measure.h"

#include "common/model.h"
#include "driver/process.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TURNS = 7 };

/* Copies the next word of `*list` and steps past it. */
static bool next_word(const char **list, char *word, size_t size) {
    *list += strspn(*list, " ,");
    size_t length = strcspn(*list, " ,");
    snprintf(word, size, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

bool any_matches(const char *patterns, const char *name) {
    for (char word[64]; next_word(&patterns, word, sizeof word);)
        if (fnmatch(word, name, 0) == 0) return true;
    return false;
}

double in_unit(const unit *to, double seconds) { return to->scale < 0 ? -to->scale / seconds : to->scale * seconds; }

const entry *result_find(const result *from, const char *name) {
    for (const entry *e = from->entries; e < from->entries + from->entry_count; e++)
        if (e->last.outcome == OUTCOME_OK && strcmp(e->name, name) == 0) return e;
    return NULL;
}

static size_t grain_that_lasts(double seconds) {
    enum { STEPS = 100000 };
    static volatile uint32_t sink;
    double best = INFINITY;
    for (int attempt = 0; attempt < 20; attempt++) {
        double began = seconds_now();
        sink = model_cell(sink, 1, 2, STEPS);
        best = fmin(best, seconds_now() - began);
    }
    return (size_t)(seconds / best * STEPS);
}

/* Lists the entries, with the request that opens each. */
static void enter(const settings *how, result *into, request *orders) {
    const workload *load = into->load;
    size_t grain = load->grain_seconds > 0 ? grain_that_lasts(load->grain_seconds) : load->grain;
    const char *list = load->entries;
    for (char name[64]; into->entry_count < MAX_ENTRIES && next_word(&list, name, sizeof name);) {
        if (how->only && !any_matches(how->only, name)) continue;
        request *order = &orders[into->entry_count];
        entry *e = &into->entries[into->entry_count++];
        *order = (request){load->whole_process ? REQUEST_ONCE : REQUEST_OPEN, .size = load->size, .grain = grain,
                           .pass_seconds = how->pass_seconds};
        memcpy(e->name, name, sizeof name);
        char *form = strchrnul(name, ':');
        if (*form) *form++ = 0;
        snprintf(order->work, sizeof order->work, "%s", load->work);
        snprintf(order->form, sizeof order->form, "%.31s", form);
        e->who = contender_find(name, load);
        if (!e->who) e->last = (reply){OUTCOME_FAILED, .message = "the catalogue has no such contender"};
    }
}

static void time_processes(const settings *how, unsigned turns, result *into, const request *orders) {
    for (unsigned turn = 0; turn <= turns; turn++) /* the first fills the caches */
        for (size_t i = 0; i < into->entry_count; i++) {
            entry *e = &into->entries[i];
            double began = seconds_now();
            process *child = e->last.outcome == OUTCOME_OK ? process_take(e->who, true, &e->last) : NULL;
            if (!child) continue;
            process_ask(child, &orders[i]);
            if (process_receive_last(child, how->limit_seconds, &e->last) && turn)
                e->seconds[e->turns++] = seconds_now() - began;
            memset(e->last.notes, 0, sizeof e->last.notes);
        }
}

/* Untimed steps, which all entries take at once. A process that fails one leaves `children`. */
static void ask_all(const settings *how, result *into, process **children, const request *orders) {
    for (size_t i = 0; i < into->entry_count; i++)
        if (children[i]) process_ask(children[i], &orders[i]);
    for (size_t i = 0; i < into->entry_count; i++)
        if (children[i] && !process_receive(children[i], 2 * how->limit_seconds, &into->entries[i].last))
            children[i] = NULL;
}

static void time_passes(const settings *how, unsigned turns, result *into, request *orders) {
    size_t count = into->entry_count;
    process *children[MAX_ENTRIES] = {0};
    for (size_t i = 0; i < count; i++)
        if (into->entries[i].who) children[i] = process_take(into->entries[i].who, false, &into->entries[i].last);
    ask_all(how, into, children, orders);
    for (unsigned turn = 0; turn < turns; turn++)
        for (size_t k = 0; k < count; k++) {
            size_t i = (k + turn) % count; /* no entry always goes first */
            entry *e = &into->entries[i];
            if (!children[i]) continue;
            process_ask(children[i], &(request){.kind = REQUEST_TURN});
            if (process_receive(children[i], how->limit_seconds, &e->last))
                e->seconds[e->turns++] = e->last.seconds;
            else
                children[i] = NULL;
        }
    for (size_t i = 0; i < count; i++) orders[i].kind = REQUEST_CLOSE;
    ask_all(how, into, children, orders);
    for (size_t i = 0; i < count; i++)
        if (children[i]) process_give_back(children[i]);
}

/* Peers come last in a workload, so it is the last answer that the others are held to. */
static void compare_answers(result *into) {
    const entry *reference = NULL;
    for (size_t i = into->entry_count; i--;) {
        reply *last = &into->entries[i].last;
        if (last->outcome != OUTCOME_OK || last->answer == 0) continue;
        if (!reference) reference = &into->entries[i];
        if (fabs(last->answer / reference->last.answer - 1) <= last->tolerance) continue;
        last->outcome = OUTCOME_FAILED;
        snprintf(last->message, sizeof last->message, "wrong result: %.10g, where %.63s has %.10g", last->answer,
                 reference->name, reference->last.answer);
    }
}

static const entry *fastest(const result *from, const char *reference) {
    const entry *best = NULL;
    for (const entry *e = from->entries; e < from->entries + from->entry_count; e++) {
        bool named = strcmp(reference, "peers") ? any_matches(reference, e->name) : !any_matches("sluice*", e->name);
        if (named && e->last.outcome == OUTCOME_OK && (!best || e->median < best->median)) best = e;
    }
    return best;
}

static bool judge(const result *from, const goal *aim, unsigned cores, verdict *into) {
    const entry *subject = result_find(from, aim->subject);
    const entry *reference = aim->reference ? fastest(from, aim->reference) : NULL;
    if (!subject || cores < aim->cores) return false;
    *into = (verdict){.limit = aim->limit, .at_least = aim->kind != GOAL_TIME};
    if (!aim->reference) {
        into->value = in_unit(from->load->unit, subject->median);
        snprintf(into->text, sizeof into->text, "%s, %s", subject->name, from->load->unit->name);
    } else if (aim->kind == GOAL_NOTE) {
        for (const note *n = subject->last.notes; n < subject->last.notes + BENCH_MAX_NOTES; n++)
            if (strcmp(n->name, aim->reference) == 0) into->value = n->value;
        snprintf(into->text, sizeof into->text, "%s, %s", subject->name, aim->reference);
    } else if (!reference) {
        return false;
    } else if (aim->kind == GOAL_EFFICIENCY) {
        unsigned workers = cores < STENCIL_WIDTH ? cores : STENCIL_WIDTH;
        into->value = reference->median / subject->median / workers;
        snprintf(into->text, sizeof into->text, "%s, parallel efficiency on %u cores", subject->name, workers);
    } else {
        into->value = subject->median / reference->median;
        snprintf(into->text, sizeof into->text, "%s / %s, in time", subject->name, reference->name);
    }
    into->met = into->at_least ? into->value >= into->limit : into->value <= into->limit;
    return true;
}

static int by_value(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void measure(const workload *load, const settings *how, result *into) {
    request orders[MAX_ENTRIES];
    unsigned turns = load->turns ? load->turns : DEFAULT_TURNS;
    if (how->turns) turns = how->turns;
    *into = (result){.load = load};
    enter(how, into, orders);
    if (load->whole_process)
        time_processes(how, turns, into, orders);
    else
        time_passes(how, turns, into, orders);
    compare_answers(into);
    for (entry *e = into->entries; e < into->entries + into->entry_count; e++) {
        qsort(e->seconds, e->turns, sizeof *e->seconds, by_value);
        if (e->turns) e->median = (e->seconds[(e->turns - 1) / 2] + e->seconds[e->turns / 2]) / 2;
    }
    for (const goal *aim = load->goals; aim < load->goals + MAX_GOALS && aim->subject; aim++)
        into->verdict_count += judge(into, aim, how->cores, &into->verdicts[into->verdict_count]);
}
