#include "driver/report.h"

#include "driver/summary.h"

#include <math.h>
#include <string.h>

static const char *const OUTCOMES[] = {"ok", "skipped", "failed"};

static const char *side(bool gpu) { return gpu ? "gpu" : "cpu"; }

/* Half the distance between the quartiles, as a share of the median. */
static double spread(const entry *e) {
    return e->median > 0 ? (e->seconds[e->turns - 1 - e->turns / 4] - e->seconds[e->turns / 4]) / 2 / e->median : 0;
}

static void print_verdict(const verdict *v) {
    printf("%s: %.3g", v->text, v->value);
    if (v->limit > 0) printf(" (goal %s %.3g: %s)", v->at_least ? ">=" : "<=", v->limit, v->met ? "met" : "MISSED");
    putchar('\n');
}

void report_table(const result *r) {
    const entry *first = NULL;
    printf("\n%s %s: %s [%s]\n", side(r->load->gpu), r->load->name, r->load->what, r->load->unit->name);
    for (const entry *e = r->entries; e < r->entries + r->entry_count; e++) {
        printf("  %-24s", e->name);
        if (e->last.outcome != OUTCOME_OK) {
            printf("%s: %s\n", e->last.outcome == OUTCOME_FAILED ? "FAILED" : "skipped", e->last.message);
            continue;
        }
        if (!first) first = e;
        printf("%9.4g +-%2.0f%% %7.2fx", in_unit(r->load->unit, e->median), 100 * spread(e), e->median / first->median);
        for (const note *n = e->last.notes; n < e->last.notes + BENCH_MAX_NOTES && n->name[0]; n++)
            printf("  %s %.3g", n->name, n->value);
        putchar('\n');
    }
    for (size_t i = 0; i < r->verdict_count; i++) {
        printf("  > ");
        print_verdict(&r->verdicts[i]);
    }
    fflush(stdout);
}

static bool named_earlier(const result *results, const result *r, const entry *e) {
    for (const result *other = results; other <= r; other++)
        for (const entry *o = other->entries; o < other->entries + other->entry_count && o != e; o++)
            if (o->who == e->who && o->last.device[0]) return true;
    return false;
}

size_t report_summary(const result *results, size_t count, unsigned cores) {
    size_t goals = 0, missed = 0, outcomes[3] = {0};
    figure figures[MAX_FIGURES];
    printf("\n%u cores\n", cores);
    for (const result *r = results; r < results + count; r++)
        for (const entry *e = r->entries; e < r->entries + r->entry_count; e++)
            if (e->last.device[0] && !named_earlier(results, r, e))
                printf("%s %s ran on %s\n", side(r->load->gpu), e->who->name, e->last.device);
    for (size_t i = 0, n = summarize(results, count, cores, figures); i < n; i++) {
        printf("%s %s: ", side(figures[i].gpu), figures[i].name);
        print_verdict(&figures[i].verdict);
        if (figures[i].verdict.limit > 0) goals++, missed += !figures[i].verdict.met;
    }
    for (const result *r = results; r < results + count; r++) {
        for (const verdict *v = r->verdicts; v < r->verdicts + r->verdict_count; v++, goals++) {
            if (v->met) continue;
            missed++;
            printf("%s %s: ", side(r->load->gpu), r->load->name);
            print_verdict(v);
        }
        for (const entry *e = r->entries; e < r->entries + r->entry_count; e++) {
            outcomes[e->last.outcome]++;
            if (e->last.outcome == OUTCOME_FAILED)
                printf("%s %s: %s FAILED\n", side(r->load->gpu), r->load->name, e->name);
        }
    }
    printf("%zu measured, %zu skipped, %zu failed; %zu of %zu goals met\n", outcomes[OUTCOME_OK],
           outcomes[OUTCOME_SKIPPED], outcomes[OUTCOME_FAILED], goals - missed, goals);
    return outcomes[OUTCOME_FAILED];
}

/* Drivers' text may be in any encoding, or cut short, so each byte past ASCII is written as a character of its own. */
static void write_string(FILE *out, const char *string) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)string; *c; c++)
        fprintf(out, *c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    fputc('"', out);
}

static void write_text(FILE *out, const char *before, const char *key, const char *value) {
    fprintf(out, "%s\"%s\": ", before, key);
    write_string(out, value);
}

static void write_number(FILE *out, const char *before, double value) {
    fprintf(out, isfinite(value) ? "%s%.6g" : "%snull", before, value);
}

static void write_verdict(FILE *out, const char *before, const verdict *v) {
    write_text(out, before, "text", v->text);
    write_number(out, ", \"value\": ", v->value);
    if (v->limit > 0)
        fprintf(out, ", \"%s\": %.6g, \"met\": %s", v->at_least ? "at_least" : "at_most", v->limit,
                v->met ? "true" : "false");
    fputc('}', out);
}

static void write_entry(FILE *out, const entry *e, const unit *in) {
    write_text(out, "\n    {", "name", e->name);
    write_text(out, ", ", "outcome", OUTCOMES[e->last.outcome]);
    write_text(out, ", ", "device", e->last.device);
    if (e->last.outcome != OUTCOME_OK) {
        write_text(out, ", ", "message", e->last.message);
        fputc('}', out);
        return;
    }
    write_number(out, ", \"median\": ", in_unit(in, e->median));
    write_number(out, ", \"spread\": ", spread(e));
    for (unsigned i = 0; i < e->turns; i++)
        write_number(out, i ? ", " : ", \"samples\": [", in_unit(in, e->seconds[i]));
    fputs("], \"notes\": {", out);
    for (size_t i = 0; i < BENCH_MAX_NOTES && e->last.notes[i].name[0]; i++) {
        fputs(i ? ", " : "", out);
        write_string(out, e->last.notes[i].name);
        write_number(out, ": ", e->last.notes[i].value);
    }
    fputs("}}", out);
}

void report_json(FILE *out, const result *results, size_t count, unsigned cores) {
    figure figures[MAX_FIGURES];
    fprintf(out, "{\"cores\": %u, \"workloads\": [", cores);
    for (const result *r = results; r < results + count; r++) {
        write_text(out, r == results ? "\n  {" : ",\n  {", "name", r->load->name);
        write_text(out, ", ", "on", side(r->load->gpu));
        write_text(out, ", ", "what", r->load->what);
        write_text(out, ", ", "unit", r->load->unit->name);
        fprintf(out, ", \"is_rate\": %s, \"entries\": [", r->load->unit->scale < 0 ? "true" : "false");
        for (size_t i = 0; i < r->entry_count; i++) {
            fputs(i ? "," : "", out);
            write_entry(out, &r->entries[i], r->load->unit);
        }
        fputs("], \"goals\": [", out);
        for (size_t i = 0; i < r->verdict_count; i++) write_verdict(out, i ? ",\n    {" : "\n    {", &r->verdicts[i]);
        fputs("]}", out);
    }
    fputs("],\n \"figures\": [", out);
    for (size_t i = 0, n = summarize(results, count, cores, figures); i < n; i++) {
        write_text(out, i ? ",\n  {" : "\n  {", "name", figures[i].name);
        write_text(out, ", ", "on", side(figures[i].gpu));
        write_verdict(out, ", ", &figures[i].verdict);
    }
    fputs("]}\n", out);
}
