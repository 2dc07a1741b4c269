/* Makes a program from a seed, and prints one. */
#include "program.h"

typedef struct generator {
    uint64_t state;
    const program *whole;
    script made;
    size_t room;
    /* The program's habits, so that different seeds lean on different things. */
    uint32_t usual_pitch, buffers;
    uint32_t tile_percent, travel_percent, failure_permille;
    bool repeats_exactly, changes_in_loops;
    uint32_t discard_percent, renewal_percent;
} generator;

/* SplitMix64 */
static uint32_t below(generator *g, uint32_t bound) {
    uint64_t z = g->state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return (uint32_t)((z ^ z >> 31) % bound);
}

static bool chance(generator *g, uint32_t percent) { return below(g, 100) < percent; }

static void add(generator *g, action added) {
    if (g->made.count < g->room) g->made.actions[g->made.count++] = added;
}

static uint32_t any_pitch(generator *g) { return chance(g, 80) ? g->usual_pitch : 8 + below(g, 120); }

static region any_range(generator *g, uint32_t store) {
    if (chance(g, g->repeats_exactly ? 85 : 25)) return (region){store, 0, WINDOW, 1, 0};
    uint32_t unit = chance(g, 40) ? 128 : 1, units = WINDOW / unit, first = below(g, units);
    uint32_t most = unit == 1 && chance(g, 50) && units - first > 40 ? 40 : units - first;
    return (region){store, first * unit, (1 + below(g, most)) * unit, 1, 0};
}

static region any_region(generator *g, uint32_t store) {
    if (!chance(g, g->tile_percent)) return any_range(g, store);
    region tile = {store, .pitch = any_pitch(g)};
    tile.size = 1 + below(g, tile.pitch);
    tile.offset = below(g, WINDOW - tile.size + 1);
    tile.rows = 1 + below(g, (WINDOW - tile.offset - tile.size) / tile.pitch + 1);
    return tile;
}

/* As many bytes as `like`, in as many rows, somewhere else. */
static region same_size(generator *g, uint32_t store, region like) {
    region made = {store, 0, like.size, like.rows, like.pitch ? any_pitch(g) : 0};
    if (made.pitch < like.size || (like.rows - 1) * made.pitch + like.size > WINDOW) made.pitch = like.pitch;
    made.offset = below(g, WINDOW - (made.rows - 1) * made.pitch - made.size + 1);
    return made;
}

static bool overlap(region a, region b) {
    bool taken[WINDOW] = {0};
    if (a.store != b.store) return false;
    for (size_t n = 0; n < a.size * a.rows; n++) taken[byte_of(a, n % a.size, n / a.size)] = true;
    for (size_t n = 0; n < b.size * b.rows; n++)
        if (taken[byte_of(b, n % b.size, n / b.size)]) return true;
    return false;
}

static uint32_t any_buffer(generator *g, bool for_node) {
    if (for_node) return below(g, g->buffers < plan_buffers(g->whole) ? g->buffers : plan_buffers(g->whole));
    return chance(g, 12) ? TEMPORARY + below(g, 2) : below(g, g->buffers);
}

static uint32_t any_store(generator *g, const action *user) {
    bool takes_pointers = user->kind == LAUNCH || user->kind == COPY || user->kind == FILL;
    if (takes_pointers && user->queue == IN_ORDER_HERE && !user->is_node && chance(g, 20)) return POINTER;
    return any_buffer(g, user->is_node);
}

static void choose_regions(generator *g, action *made) {
    uint32_t from = any_store(g, made), to = any_store(g, made);
    switch (made->kind) {
    case COPY:
        if (chance(g, 25))
            from = PLAIN;
        else if (!made->is_node && chance(g, 35))
            to = PLAIN;
        made->out = any_region(g, to);
        made->in = same_size(g, from, made->out);
        break;
    case FILL:
        made->out = any_range(g, to);
        made->variant = chance(g, 50) ? 1u << below(g, 5) : 1 + below(g, 16);
        made->out.size -= made->out.size % made->variant;
        break;
    case PREFETCH: made->in = any_range(g, from); break;
    case REDUCE:
        made->in = any_range(g, from);
        made->in.offset &= ~3u, made->in.size &= ~3u;
        made->out = (region){to, below(g, WINDOW / 4) * 4, 4, 1, 0};
        break;
    case BARRIER:
    case REPLAY: break;
    default:
        made->in = any_region(g, from);
        made->out = any_region(g, to);
        if (chance(g, 1)) made->in.size = made->out.size = 0;
        made->columns = made->out.size;
    }
}

static action any_command(generator *g, uint32_t queue, bool is_node, bool device_only) {
    /* The first twelve need no host. */
    static const action_kind kinds[] = {LAUNCH,      LAUNCH, LAUNCH, LAUNCH, LAUNCH,   LAUNCH,   FUNCTION_KERNEL,
                                        COPY,        COPY,   FILL,   REDUCE, BARRIER,  PREFETCH, HOST_TASK,
                                        NATIVE_TASK, LAUNCH, REPLAY, COPY,   HOST_TASK};
    action made = {kinds[below(g, device_only ? 12 : COUNT_OF(kinds))], queue, .is_node = is_node};
    made.k = below(g, 256);
    made.variant = below(g, 6);
    made.plan = below(g, PLAN_SLOTS);
    made.after = chance(g, device_only ? 2 : 12) ? (int)below(g, EVENT_SLOTS) : NO_SLOT;
    made.event = chance(g, device_only ? 2 : 15) ? (int)below(g, EVENT_SLOTS) : NO_SLOT;
    made.discards = made.kind > NATIVE_TASK || chance(g, 30);
    made.fails = !device_only && made.kind > LAUNCH && made.kind <= NATIVE_TASK && below(g, 1000) < g->failure_permille;
    made.gated = made.kind == HOST_TASK && !is_node && chance(g, 30);
    if (made.kind == REPLAY) made.queue %= IN_ORDER_THERE;
    do choose_regions(g, &made);
    while (overlap(made.in, made.out));
    if (made.out.size == 0) made.fails = false;
    return made;
}

static uint32_t any_queue(generator *g) {
    return chance(g, g->travel_percent) ? IN_ORDER_THERE + below(g, 3) : below(g, IN_ORDER_THERE);
}

static action any_call(generator *g) {
    static const action_kind kinds[] = {MAP,        MAP,   MAP,   LET_GO,    WAIT_FOR_QUEUE, WAIT_FOR_EVENT, POLL_EVENT,
                                        POLL_EVENT, RENEW, RENEW, SET_VALUE, SET_BUFFER,     SET_RANGE,      UPDATE};
    action made = {kinds[below(g, COUNT_OF(kinds))], any_queue(g), .after = NO_SLOT, .event = NO_SLOT};
    made.k = below(g, 256);
    made.variant = below(g, 600);
    made.plan = below(g, PLAN_SLOTS);
    if (made.kind == WAIT_FOR_EVENT || made.kind == POLL_EVENT) made.event = (int)below(g, EVENT_SLOTS);
    if (made.kind == MAP) made.out = any_range(g, any_buffer(g, false));
    if (made.kind == RENEW) made.out = (region){chance(g, 75) ? TEMPORARY : WRAPPED, 0, WINDOW, 1, 0};
    return made;
}

static void add_anything(generator *g) {
    add(g, chance(g, 12) ? any_call(g) : any_command(g, any_queue(g), false, false));
}

/* Fills every buffer, or else failures would come to taint everything and leave nothing to compare. */
static void add_fresh_start(generator *g) {
    for (uint32_t queue = 0; queue < QUEUES; queue++)
        add(g, (action){WAIT_FOR_QUEUE, queue, .after = NO_SLOT, .event = NO_SLOT});
    for (uint32_t store = 0; store < POINTER; store++)
        add(g, (action){COPY,
                        any_queue(g),
                        {PLAIN, 0, WINDOW, 1, 0},
                        {store, 0, WINDOW, 1, 0},
                        .after = NO_SLOT,
                        .event = NO_SLOT,
                        .discards = true});
}

static void add_graph(generator *g) {
    bool device_only = chance(g, 50);
    uint32_t queues = below(g, 3), plan = below(g, PLAN_SLOTS);
    for (uint32_t nodes = 1 + below(g, 14); nodes > 0; nodes--) {
        add(g, any_command(g, queues < 2 ? queues : below(g, 2), true, device_only));
        if (chance(g, 5)) add_anything(g);
    }
    add(g, (action){FINALIZE, .variant = below(g, 8), .plan = plan, .after = NO_SLOT, .event = NO_SLOT});
    for (uint32_t replays = below(g, 6); replays > 0; replays--) {
        add(g, (action){REPLAY, below(g, IN_ORDER_THERE), .plan = plan, .after = NO_SLOT, .event = NO_SLOT});
        action change = {SET_VALUE + below(g, 4), .plan = plan, .after = NO_SLOT, .event = NO_SLOT};
        change.k = below(g, 256);
        change.variant = below(g, 600);
        if (chance(g, 50)) add(g, change);
        if (chance(g, 30)) add_anything(g);
    }
}

void rotate_buffers(action *rotated, uint32_t turns, uint32_t among) {
    if (rotated->in.store < among) rotated->in.store = (rotated->in.store + turns) % among;
    if (rotated->out.store < among) rotated->out.store = (rotated->out.store + turns) % among;
}

/* A body that repeats while its values change, its buffers swap and its ranges shrink, and is now and then broken. */
static void add_loop(generator *g) {
    action body[12];
    uint32_t length = 1 + below(g, chance(g, 60) ? 4 : COUNT_OF(body)), queue = below(g, 2);
    uint32_t swapping = 1 + below(g, 3), breaks_permille = below(g, 8);
    bool pure = chance(g, 75), shrinks = chance(g, 30);
    for (uint32_t n = 0; n < length; n++)
        body[n] = !pure && chance(g, 10) ? any_call(g) : any_command(g, pure ? queue : any_queue(g), false, pure);
    for (uint32_t n = 0, total = 50 + below(g, pure ? 900 : 150); n < total; n++) {
        action next = body[n % length];
        uint32_t turn = n / length;
        next.k = (next.k + turn) % 256;
        rotate_buffers(&next, turn, swapping);
        if (shrinks && !next.discards && next.columns) next.columns -= turn % next.columns;
        add(g, next);
        if (below(g, 1000) >= breaks_permille) continue;
        /* The subtlest break keeps the kinds of command, and changes only what they depend on. */
        if (chance(g, 50))
            rotate_buffers(&body[n % length], 1, g->buffers);
        else
            add_anything(g);
    }
}

/* Threads share their first buffers by windows, so only the others can be whole. */
static region any_whole(generator *g, uint32_t among) {
    return (region){g->whole->threads > 1 ? TEMPORARY + below(g, 2) : below(g, among), 0, WINDOW, 1, 0};
}

static action loop_launch(generator *g, uint32_t queue, const action *follows) {
    action made = {LAUNCH, queue, .k = 2 * below(g, 128), .variant = below(g, 2), .after = NO_SLOT, .event = NO_SLOT};
    made.in = follows ? follows->out : any_whole(g, g->buffers);
    do made.out = any_whole(g, g->buffers);
    while (made.out.store == made.in.store);
    made.discards = chance(g, g->discard_percent);
    made.renews = made.discards && chance(g, g->renewal_percent);
    made.columns = made.discards ? WINDOW : 1 + below(g, WINDOW);
    return made;
}

/* The same launch on other bytes of its buffers. */
static void move_launch(generator *g, action *launch) {
    launch->out = any_region(g, launch->out.store);
    launch->in = same_size(g, launch->in.store, launch->out);
    launch->columns = launch->out.size;
    launch->renews = false;
}

/* Or else later discards, and the next fresh start, would hide whatever a loop got wrong. */
static void add_look(generator *g, region at) {
    add(g, (action){MAP, .out = at, .variant = 0 /* to read */, .after = NO_SLOT, .event = NO_SLOT});
    add(g, (action){LET_GO, .after = NO_SLOT, .event = NO_SLOT});
}

/* Sequences of launches that repeat, exactly or with some values and ranges changed, with the same thing between them,
 * and are now and then broken. */
static void add_exact_loop(generator *g) {
    action body[64], between = chance(g, 60) ? any_call(g) : any_command(g, any_queue(g), false, false);
    uint32_t length = 1 + below(g, COUNT_OF(body)), queue = chance(g, 80) ? below(g, 2) : any_queue(g);
    uint32_t sequence = chance(g, 80) ? length * (1 + 32 * ((below(g, 5) + 1) / 2) / length) : UINT32_MAX,
             breaks_permille = below(g, 5);
    bool is_chain = chance(g, 60), looks = chance(g, 50);
    if (chance(g, 50)) between = (action){WAIT_FOR_QUEUE, queue, .after = NO_SLOT, .event = NO_SLOT};
    add_fresh_start(g);
    for (uint32_t n = 0; n < length; n++) body[n] = loop_launch(g, queue, is_chain && n ? &body[n - 1] : NULL);
    if (is_chain && body[length - 1].in.store != body[0].in.store) body[length - 1].out = body[0].in; /* a ring */
    uint32_t moved_percent = below(g, 3) * 10, changing_percent = g->changes_in_loops ? 1 + below(g, 30) : 0;
    bool changes[COUNT_OF(body)], changes_ranges = chance(g, 60), has_events = chance(g, 20);
    for (uint32_t n = 0; n < length; n++) {
        if (chance(g, moved_percent)) move_launch(g, &body[n]);
        if (has_events && chance(g, 20)) body[n].event = (int)below(g, EVENT_SLOTS);
        changes[n] = chance(g, changing_percent);
    }
    bool starts_calmly = chance(g, 70); /* or it is seldom learnt */
    for (uint32_t n = 0, total = (g->changes_in_loops ? 4000 : 700) + below(g, 700); n < total; n++) {
        action next = body[n % length];
        if (changes[n % length]) next.k = 2 * below(g, 128);
        if (changes[n % length] && changes_ranges && n % 2) move_launch(g, &next);
        bool is_calm = starts_calmly && n < total - total / 4;
        bool is_near_miss =
            !is_calm && n > total / 2 && below(g, 200) == 0; /* by then the sequence may have been learnt */
        next.k ^= is_near_miss ? 2 : 0;
        add(g, next);
        if (is_near_miss || (looks && (n + 1) % sequence == 0)) add_look(g, next.out);
        if ((n + 1) % sequence == 0) add(g, between);
        if ((n + 1) % sequence == 0 && (is_calm || chance(g, 75)))
            add(g, (action){LET_GO, .after = NO_SLOT, .event = NO_SLOT});
        if (is_calm) continue;
        if ((n + 1) % sequence == 0 && chance(g, 20)) add_anything(g);
        if (below(g, 1000) >= breaks_permille) continue;
        if (chance(g, 50))
            add(g, loop_launch(g, chance(g, 50) ? queue : any_queue(g), NULL));
        else
            add_anything(g);
    }
}

static script generate_script(generator *g, size_t size) {
    g->made = (script){calloc(size + 1, sizeof(action)), 0};
    CHECK(g->made.actions);
    g->room = size;
    while (g->made.count < size) {
        uint32_t choice = below(g, 100);
        if (g->repeats_exactly && chance(g, 60))
            add_exact_loop(g);
        else if (choice < 12)
            add_loop(g);
        else if (choice < 42)
            add_graph(g);
        else
            for (uint32_t n = below(g, 60); n > 0; n--) add_anything(g);
        if (g->failure_permille && chance(g, 50)) add_fresh_start(g);
    }
    return g->made;
}

program generate_program(uint64_t seed, size_t size) {
    program made = {seed, .threads = seed % 4 == 3 ? 2 + seed / 4 % 2 : 1, .limits_memory = seed % 5 == 4};
    generator g = {seed, &made, .usual_pitch = 64};
    made.lingers = chance(&g, 50);
    made.batch_size = chance(&g, 75) ? 0 : 1 + below(&g, 12);
    if (chance(&g, 50)) g.usual_pitch = 20 + below(&g, 80);
    g.buffers = made.limits_memory ? SHARED_BUFFERS : 2 + below(&g, SHARED_BUFFERS - 1);
    g.tile_percent = below(&g, 3) * 35;
    g.travel_percent = below(&g, 4) * 15;
    g.failure_permille = seed % 3 == 2 ? 40 + below(&g, 150) : 0;
    g.repeats_exactly = seed % 7 < 2;
    g.changes_in_loops = g.repeats_exactly && seed % 2;
    g.discard_percent = seed % 3 ? 70 : 30;
    g.renewal_percent = seed / 7 % 3 * 45;
    if (g.repeats_exactly) made.batch_size = 0;
    if (g.changes_in_loops) size *= 3; /* such loops are learnt only after a search for exact ones */
    /* With the usual linger, a slow build such as ThreadSanitizer's never submits a whole repeat in time. */
    made.lingers |= g.repeats_exactly && seed % 3 != 0;
    for (size_t t = 0; t < made.threads; t++) made.scripts[t] = generate_script(&g, size / made.threads);
    return made;
}

void free_program(program *freed) {
    for (size_t t = 0; t < freed->threads; t++) free(freed->scripts[t].actions);
}

static void print_region(const char *role, region printed) {
    static const char *const stores[STORES] = {"a", "b",         "c",       "d",       "e",
                                               "f", "temporary", "wrapped", "pointer", "plain"};
    if (printed.rows == 0) return;
    printf(" %s %s[%u +%u", role, stores[printed.store], printed.offset, printed.size);
    if (printed.pitch) printf(" x%u every %u", printed.rows, printed.pitch);
    putchar(']');
}

static void print_action(const action *a) {
    static const char *const kinds[ACTION_KINDS] = {
        "launch",     "function kernel", "host task", "native task", "copy",       "fill",       "prefetch",
        "barrier",    "reduce",          "replay",    "map",         "let go",     "wait queue", "wait event",
        "poll event", "renew",           "finalize",  "set value",   "set buffer", "set range",  "update"};
    static const char *const queues[QUEUES] = {"here",           "in order here", "profiled here",
                                               "in order there", "there",         "host"};
    printf("%s%s (%s)", a->is_node ? "record " : "", kinds[a->kind], queues[a->queue]);
    print_region("reads", a->in);
    print_region(a->renews ? "renews" : a->discards ? "discards" : "on", a->out);
    printf(" k=%u variant=%u", a->k, a->variant);
    if (a->kind <= NATIVE_TASK && a->columns != a->out.size) printf(" columns=%u", a->columns);
    if (a->kind == REPLAY || a->kind >= FINALIZE) printf(" plan=%u", a->plan);
    if (a->after != NO_SLOT) printf(" after=%d", a->after);
    if (a->event != NO_SLOT) printf(" event=%d", a->event);
    printf("%s%s\n", a->fails ? " fails" : "", a->gated ? " gated" : "");
}

void print_program(const program *printed) {
    printf("memory limit: %s, long linger: %s, batch size: %u\n", printed->limits_memory ? "yes" : "no",
           printed->lingers ? "yes" : "no", printed->batch_size);
    for (size_t t = 0; t < printed->threads; t++)
        for (size_t n = 0; n < printed->scripts[t].count; n++) {
            printf("thread %zu, %4zu: ", t, n);
            print_action(&printed->scripts[t].actions[n]);
        }
}
