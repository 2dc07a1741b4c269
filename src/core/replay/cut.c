#include "core/replay/cut.h"

#include <ctype.h>
#include <stdlib.h>

slc_status batch_size_read(const backend *table, batch_size *read) {
    const char *variable = "SLUICE_BATCH_SIZE", *given = getenv(variable);
    uint32_t fields[6] = {0, 16, 256, 16, 3, 2};
    if (table->lanes && table->lanes->batch_size) { /* DPC++'s defaults, and its variables unless ours is set */
        const uint32_t theirs[6] = {0, 4, 64, 1, 3, 8};
        for (size_t i = 0; i < 6; i++) fields[i] = theirs[i];
        if (!given || !*given) given = table->lanes->batch_size(&variable);
    }
    const char *at = given ? given : "";
    for (size_t i = 0; *at && i < 6; i++) {
        char *end = (char *)at;
        unsigned long value = isdigit((unsigned char)*at) ? strtoul(at, &end, 10) : 0;
        if (value > MAX_BATCH) break;
        if (value) fields[i] = (uint32_t)value;
        at = end;
        if (*at != ':' || fields[0] || i == 5) break;
        at++;
    }
    if (*at)
        return fail(SLC_INVALID, "%s is \"%s\", but must be a size up to %d, 0, or 0:start:max:step:early:full",
                    variable, given, MAX_BATCH);
    *read = (batch_size){fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]};
    if (read->most < read->start) read->most = read->start;
    return SLC_OK;
}

void cutter_init(cutter *made, batch_size rule, bool ramps) {
    *made = (cutter){.rule = rule, .size = rule.start, .ramps = ramps};
}

static cut end_segment(cutter *stream, bool is_periodic) {
    opening *held = stream->is_known ? period_find(&stream->shapes, stream->shapes.opening) : NULL;
    if (held && !held->backoff.remaining) backoff_ease(&held->backoff);
    period_remember(&stream->shapes, UINT32_MAX);
    period_end_segment(&stream->shapes);
    stream->is_periodic = is_periodic;
    return CUT_SEGMENT;
}

static cut fill(cutter *stream) {
    const batch_size *rule = &stream->rule;
    if (++stream->closed_full > rule->full && stream->closed_early <= rule->early) {
        stream->size = stream->size + rule->step < rule->most ? stream->size + rule->step : rule->most;
        stream->closed_full = stream->closed_early = 0;
    }
    return CUT_FULL;
}

static bool is_on_ramp(const cutter *stream, bool is_head) {
    uint32_t since_wait = stream->shapes.since_restart, at = RAMP_FIRST;
    if (!stream->ramps || since_wait + RAMP_WORTHWHILE > stream->between_waits) return false;
    while (at < since_wait) at = 2 * at + RAMP_STEP;
    return at == since_wait || is_head;
}

cut cutter_add(cutter *stream, uint64_t shape, uint32_t count, bool is_head, size_t batch_length) {
    period_detector *shapes = &stream->shapes;
    period_add(shapes, shape, count);
    if (shapes->length == count) stream->is_known = period_expects_repeat(shapes) || stream->is_periodic;
    if (stream->rule.fixed) return shapes->length < stream->rule.fixed ? CUT_NONE : end_segment(stream, false);

    bool is_in_phase = count >= SEGMENT_SHORTEST ? !stream->joins_long || shapes->length + count > SEGMENT_LONGEST
                                                 : period_is_in_phase(shapes, SEGMENT_SHORTEST);
    if (is_in_phase || is_on_ramp(stream, is_head) || period_is_too_long(shapes, SEGMENT_ANCHORED, SEGMENT_LONGEST))
        return end_segment(stream, is_in_phase);
    return !stream->is_known && batch_length >= stream->size ? fill(stream) : CUT_NONE;
}

void cutter_wait(cutter *stream) {
    if (stream->shapes.length) end_segment(stream, false);
    if (stream->shapes.since_restart) stream->between_waits = stream->shapes.since_restart;
    period_restart(&stream->shapes, 0);
    stream->is_periodic = false;
}

void cutter_closed_early(cutter *stream, size_t batch_length, bool was_stalled) {
    if (stream->is_known) {
        opening *held = period_find(&stream->shapes, stream->shapes.opening);
        if (held && was_stalled && stream->shapes.length < HOLD_WORTHWHILE)
            backoff_fail(&held->backoff, HOLD_BACKOFF, HOLD_MOST_BACKOFF);
        return;
    }
    if (++stream->closed_early > 3 * (stream->closed_full + 1)) {
        /* DPC++ shrinks to one below the open batch's length. Here a lone command on an idle device
         * goes at once anyway, so sizes below the starting one would only add hand-overs. */
        stream->size = batch_length > stream->rule.start ? (uint32_t)batch_length - 1 : stream->rule.start;
        stream->closed_full = stream->closed_early = 0;
    }
}
