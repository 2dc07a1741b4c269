#include "core/replay/cut.h"

#include "base/mix.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    WINDOW = 64,
    WORTH_A_RAMP = 10, /* commands that must be expected to follow a cut of the ramp */
    SHORTEST = 128,    /* so a short period is unrolled to at least this */
    ANCHORED = 384,    /* a longer period is cut at landmarks in its content instead */
    LONGEST = 512,
    LANDMARK_BITS = 5,
    WORTH_HOLDING = 8,
    DISTRUST = 256
};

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

static opening *opening_slot(cutter *stream) { return &stream->openings[mix(0, stream->opening) % CUT_OPENINGS]; }

static void begin_segment(cutter *stream) {
    stream->opening = stream->window;
    opening *slot = opening_slot(stream);
    stream->is_known = stream->is_periodic;
    if (slot->hash != (uint32_t)stream->opening) return;
    if (slot->distrust)
        slot->distrust--;
    else
        stream->is_known |= slot->repeats;
}

static void end_segment(cutter *stream, bool is_periodic) {
    uint32_t *seen = &stream->signatures[stream->signature % CUT_SIGNATURES],
             hash = (uint32_t)(stream->signature >> 32);
    opening *slot = opening_slot(stream);
    if (slot->hash != (uint32_t)stream->opening) *slot = (opening){.hash = (uint32_t)stream->opening};
    slot->repeats = *seen == hash;
    *seen = hash;
    stream->phase = stream->window;
    stream->signature = 0;
    stream->length = 0;
    stream->is_periodic = is_periodic;
}

static cut fill(cutter *stream) {
    const batch_size *rule = &stream->rule;
    if (++stream->closed_full > rule->full && stream->closed_early <= rule->early) {
        stream->size = stream->size + rule->step < rule->most ? stream->size + rule->step : rule->most;
        stream->closed_full = stream->closed_early = 0;
    }
    return CUT_FULL;
}

static const uint32_t RAMP[] = {6, 20, 48};

static bool is_on_ramp(const cutter *stream) {
    if (!stream->ramps || stream->since_wait + WORTH_A_RAMP > stream->between_waits) return false;
    for (size_t i = 0; i < sizeof RAMP / sizeof *RAMP; i++)
        if (stream->since_wait == RAMP[i]) return true;
    return false;
}

cut cutter_add(cutter *stream, uint64_t shape, uint32_t count, size_t batch_length) {
    stream->window = (count < WINDOW ? stream->window << count : 0) + shape;
    stream->signature = mix(stream->signature, shape);
    if (!stream->length) begin_segment(stream);
    stream->length += count;
    if (stream->since_wait < WINDOW && (stream->since_wait += count) >= WINDOW) {
        stream->since_wait = WINDOW;
        stream->phase = stream->window;
    }

    uint32_t length = stream->length;
    if (stream->rule.fixed) {
        if (length < stream->rule.fixed) return CUT_NONE;
        end_segment(stream, false);
        return CUT_SEGMENT;
    }
    bool is_in_phase = count >= SHORTEST ? !stream->joins_refrains || length + count > LONGEST
                                         : length >= SHORTEST && stream->window == stream->phase;
    if (is_in_phase || is_on_ramp(stream) || length >= LONGEST ||
        (length >= ANCHORED && !(stream->window >> (64 - LANDMARK_BITS)))) {
        end_segment(stream, is_in_phase);
        return CUT_SEGMENT;
    }
    return !stream->is_known && batch_length >= stream->size ? fill(stream) : CUT_NONE;
}

void cutter_wait(cutter *stream) {
    if (stream->length) end_segment(stream, false);
    if (stream->since_wait) stream->between_waits = stream->since_wait;
    stream->window = stream->since_wait = 0;
    stream->is_periodic = false;
}

void cutter_closed_early(cutter *stream, size_t batch_length, bool was_stalled) {
    if (stream->is_known) {
        opening *slot = opening_slot(stream);
        if (was_stalled && stream->length < WORTH_HOLDING && slot->hash == (uint32_t)stream->opening)
            slot->distrust = DISTRUST;
        return;
    }
    if (++stream->closed_early > 3 * (stream->closed_full + 1)) {
        /* DPC++ shrinks to one below the open batch's length. Here a lone command on an idle device
         * goes at once anyway, so sizes below the starting one would only add hand-overs. */
        stream->size = batch_length > stream->rule.start ? (uint32_t)batch_length - 1 : stream->rule.start;
        stream->closed_full = stream->closed_early = 0;
    }
}
