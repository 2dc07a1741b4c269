/* For each word that a launch has touched, or each byte where it has touched parts of words, this keeps the last write
 * and the oldest read that may still race. Work-items run one by one, so a clock tells what a barrier has ordered. */
#include "backends/cpu/races.h"

#include "base/mix.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 1024, WORD = 4 };

typedef struct touch {
    const char *file;
    uint64_t time; /* zero if there has been none */
    uint64_t item;
    uint32_t line;
    bool is_atomic;
} touch;

typedef struct cell {
    touch write, read;
} cell;

typedef struct shadow_page {
    uintptr_t number;
    size_t grain; /* bytes for each cell */
    cell *cells;
} shadow_page;

void races_free(race_finder *self) {
    for (size_t i = 0; i < self->capacity; i++) free(self->pages[i].cells);
    free(self->pages);
}

/* ---- Shadow memory ---- */

static shadow_page *slot_for(shadow_page *pages, size_t capacity, uintptr_t number) {
    size_t i = mix(0, number) % capacity;
    while (pages[i].cells && pages[i].number != number) i = (i + 1) % capacity;
    return &pages[i];
}

static bool make_room(race_finder *self) {
    if (2 * self->count < self->capacity) return true;
    size_t capacity = self->capacity ? 4 * self->capacity : 64;
    shadow_page *pages = calloc(capacity, sizeof *pages);
    if (!pages) return false;
    for (size_t i = 0; i < self->capacity; i++)
        if (self->pages[i].cells) *slot_for(pages, capacity, self->pages[i].number) = self->pages[i];
    free(self->pages);
    self->pages = pages, self->capacity = capacity;
    return true;
}

/* NULL if there is no memory. */
static shadow_page *page_for(race_finder *self, uintptr_t address, size_t grain) {
    if (!make_room(self)) return NULL;
    shadow_page *page = slot_for(self->pages, self->capacity, address / PAGE);
    if (page->cells && page->grain <= grain) return page;
    cell *cells = calloc(PAGE / grain, sizeof *cells);
    if (!cells) return NULL;
    for (size_t i = 0; page->cells && i < PAGE; i++) cells[i] = page->cells[i / WORD];
    self->count += !page->cells;
    free(page->cells);
    *page = (shadow_page){address / PAGE, grain, cells};
    return page;
}

/* ---- What is ordered ---- */

static uint64_t item_number(const race_finder *self, const size_t item[3]) {
    const lang_cpu_range *range = self->range;
    return item[0] - range->offset[0] +
           range->size[0] * (item[1] - range->offset[1] + range->size[1] * (item[2] - range->offset[2]));
}

static bool is_before_exchange(const race_finder *self, uint64_t time) {
    return time >= self->began[LANG_SUB_GROUP] && time < self->began[LANG_EXCHANGE];
}

/* A work-item that has seen another's atomic may have been told that its data is ready, and may tell its sub-group. */
static bool may_race(const race_finder *self, const touch *earlier, const touch *now, bool is_local) {
    if (!earlier->time || earlier->item == now->item || (earlier->is_atomic && now->is_atomic)) return false;
    if (earlier->time < self->began[LANG_GROUP]) return !is_local && self->last_atomic.time < self->began[LANG_GROUP];
    if (earlier->time < self->began[LANG_ROUND]) return false;
    if (is_before_exchange(self, earlier->time) || is_before_exchange(self, self->last_atomic.time)) return false;
    return self->last_atomic.item != now->item || self->last_atomic.time < self->began[LANG_ROUND];
}

static void describe(const race_finder *self, const touch *earlier, const char *did, bool writes, bool is_local,
                     race *found) {
    const lang_cpu_range *range = self->range;
    *found = (race){.other = {earlier->file, earlier->line, {0}},
                    .other_did = did,
                    .writes = writes,
                    .is_local = is_local,
                    .is_in_one_group = earlier->time >= self->began[LANG_GROUP] && self->has_groups};
    uint64_t rest = earlier->item;
    for (size_t d = 0; d < 3; rest /= range->size[d++]) found->other.item[d] = range->offset[d] + rest % range->size[d];
}

void races_step(race_finder *self, lang_cpu_step step) {
    self->clock++;
    for (lang_cpu_step each = step; each < LANG_STEPS; each++) self->began[each] = self->clock;
}

bool races_settle(race_finder *self) {
    size_t size = self->suspect_size;
    self->suspect_size = 0;
    return size && memcmp(self->suspect_address, self->before, size) != 0;
}

/* Gives whether it races. A write is only suspected, since it may store what is there already. */
static bool touch_cell(race_finder *self, cell *at, touch now, int use, const void *address, size_t size) {
    bool writes = use & LANG_WRITES, is_local = use & LANG_IN_LOCAL;
    bool meets_write = may_race(self, &at->write, &now, is_local);
    if ((meets_write || (writes && may_race(self, &at->read, &now, is_local))) && !self->suspect_size) {
        describe(self, meets_write ? &at->write : &at->read, meets_write ? "wrote" : "read", writes, is_local,
                 &self->found);
        if (!writes || size > sizeof self->before) return true;
        self->suspect_address = address, self->suspect_size = size;
        memcpy(self->before, address, size);
    }
    bool hides_plain_write = now.is_atomic && !at->write.is_atomic && at->write.time >= self->began[LANG_ROUND];
    if (writes && !hides_plain_write)
        at->write = now;
    else if (!writes && !may_race(self, &at->read, &(touch){.item = now.item}, is_local))
        at->read = now;
    return false;
}

race_verdict races_access(race_finder *self, const lang_cpu_site *site, const void *address, size_t size, int use) {
    touch now = {site->file, self->clock, item_number(self, site->item), site->line, use & LANG_IS_ATOMIC};
    uintptr_t start = (uintptr_t)address;
    size_t grain = (start | size) % WORD ? 1 : WORD;
    for (uintptr_t at = start; at < start + size;) {
        shadow_page *page = page_for(self, at, grain);
        if (!page) return RACE_NO_MEMORY;
        bool races = touch_cell(self, &page->cells[at % PAGE / page->grain], now, use, address, size);
        if (races || self->suspect_size) self->found.site = *site;
        if (races) return RACE_FOUND;
        at += page->grain;
    }
    if (now.is_atomic) self->last_atomic.item = now.item, self->last_atomic.time = now.time;
    return RACE_NONE;
}
