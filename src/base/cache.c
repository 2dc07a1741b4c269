/* An entry is one file, named by its key's hash: a header, the whole key, then the contents. It is
 * written under another name and renamed, and checked in full when read, so no lock or fsync is needed.
 * Entries are code that will be run, so all access goes through one descriptor of a folder whose
 * owner and mode have been checked. */
#include "base/cache.h"

#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ENTRY_SUFFIX ".kernel"
#define DRAFT_SUFFIX ".draft"

enum {
    HASH_DIGITS = 16,
    NAME_SIZE = HASH_DIGITS + sizeof ENTRY_SUFFIX,
    DEFAULT_LIMIT_MB = 512,
    SWEEPS_PER_LIMIT = 16,  /* a process sweeps at its first store, and after each such part of the limit */
    ABANDONED_SECONDS = 600 /* a draft this old has lost its writer */
};

struct cache {
    int folder;
    uint64_t limit;           /* bytes */
    _Atomic uint64_t unswept; /* bytes stored since the last sweep; orders nothing */
};

typedef struct header {
    char magic[8];
    uint64_t key_size, size, checksum;
} header;

static header make_header(const text *key, const void *entry, size_t size) {
    return (header){"sluice1", key->size, size, hash_bytes(0, entry, size)};
}

static void make_name(char name[NAME_SIZE], uint64_t hash, const char *suffix) {
    snprintf(name, NAME_SIZE, "%016" PRIx64 "%s", hash, suffix);
}

static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* ---- Opening ---- */

static slc_status read_limit(uint64_t *limit) {
    const char *setting = secure_getenv("SLUICE_CACHE_MB");
    *limit = (uint64_t)DEFAULT_LIMIT_MB << 20;
    if (!setting || !*setting) return SLC_OK;
    size_t digits = strspn(setting, "0123456789");
    if (setting[digits] || digits > 9)
        return fail(SLC_INVALID, "SLUICE_CACHE_MB is \"%s\", but must be a number from 0 to 999999999", setting);
    *limit = strtoull(setting, NULL, 10) << 20;
    return SLC_OK;
}

/* Adds nothing if the user has no home. The XDG specification says to ignore relative paths. */
static void add_default_folder(text *path) {
    const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (base && *base == '/')
        text_format(path, "%s/sluice", base);
    else if (home && *home == '/')
        text_format(path, "%s/.cache/sluice", home);
}

/* Makes whatever is missing of the path. Gives -1 if it cannot. */
static int open_folder(text *path) {
    int folder = open(path->data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 || errno != ENOENT) return folder;
    for (char *slash = path->data; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path->data, 0700);
        *slash = '/';
    }
    mkdir(path->data, 0700);
    return open(path->data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool is_private_folder(int folder) {
    struct stat found;
    return fstat(folder, &found) == 0 && is_private(&found);
}

/* Inside a folder that others can write, such as /tmp or a group's, each user has one of their own. */
static int open_private_folder(text *path) {
    int given = open_folder(path);
    if (given < 0 || is_private_folder(given)) return given;
    char name[32];
    snprintf(name, sizeof name, "sluice-%u", (unsigned)geteuid());
    mkdirat(given, name, 0700);
    int own = openat(given, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    close(given);
    if (own < 0 || is_private_folder(own)) return own;
    close(own);
    return -1;
}

slc_status cache_open(const char *folder, cache **opened) {
    *opened = NULL;
    uint64_t limit;
    slc_status status = read_limit(&limit);
    if (status || !limit) return status;

    const char *named = folder ? folder : secure_getenv("SLUICE_CACHE_DIR");
    text path = {0};
    if (named)
        text_add(&path, named);
    else
        add_default_folder(&path);
    int descriptor = path.size && !path.failed ? open_private_folder(&path) : -1;
    if (descriptor >= 0) *opened = malloc(sizeof **opened);
    if (*opened)
        **opened = (cache){descriptor, limit, limit};
    else if (descriptor >= 0)
        close(descriptor);
    text_free(&path);
    return SLC_OK;
}

void cache_close(cache *opened) {
    if (opened) close(opened->folder);
    free(opened);
}

/* ---- Loading ---- */

static bool read_all(int file, char *bytes, size_t size) {
    while (size) {
        ssize_t count = read(file, bytes, size);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return false;
        bytes += count, size -= (size_t)count;
    }
    return true;
}

static bool add_checked(const char *bytes, size_t size, const text *key, text *entry) {
    const char *contents = bytes + sizeof(header) + key->size;
    size -= sizeof(header) + key->size;
    header expected = make_header(key, contents, size);
    if (memcmp(bytes, &expected, sizeof expected) != 0) return false;
    if (memcmp(bytes + sizeof expected, text_string(key), key->size) != 0) return false;
    text grown = *entry;
    text_add_bytes(&grown, contents, size);
    if (!grown.failed) *entry = grown; /* else a plain miss, with `entry` still fit to use */
    return !grown.failed;
}

bool cache_load(cache *opened, const text *key, text *entry) {
    if (!opened || key->failed) return false;
    char name[NAME_SIZE];
    make_name(name, hash_bytes(0, key->data, key->size), ENTRY_SUFFIX);
    int file = openat(opened->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return false;

    struct stat found;
    bool plausible = fstat(file, &found) == 0 && S_ISREG(found.st_mode) && is_private(&found) &&
                     (uint64_t)found.st_size >= sizeof(header) + key->size && (uint64_t)found.st_size <= opened->limit;
    char *bytes = plausible ? malloc((size_t)found.st_size) : NULL;
    bool hit =
        bytes && read_all(file, bytes, (size_t)found.st_size) && add_checked(bytes, (size_t)found.st_size, key, entry);
    if (hit) futimens(file, NULL); /* the sweep goes by this time */
    free(bytes);
    close(file);
    return hit;
}

/* ---- The size bound ---- */

typedef struct listed {
    char name[NAME_SIZE];
    uint64_t size, used;
} listed;

/* The folder may hold the user's own files, which are never counted or removed. */
static bool is_named(const char *name, const char *suffix) {
    return strspn(name, "0123456789abcdef") == HASH_DIGITS && strcmp(name + HASH_DIGITS, suffix) == 0;
}

static int by_last_use(const void *left, const void *right) {
    const listed *a = left, *b = right;
    return (a->used > b->used) - (a->used < b->used);
}

/* Removes abandoned drafts, and the least recently used entries until there is room up to the next sweep. */
static void sweep(cache *opened) {
    int descriptor = openat(opened->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    DIR *listing = fdopendir(descriptor);
    if (!listing) {
        close(descriptor);
        return;
    }
    text list = {0};
    uint64_t total = 0;
    for (struct dirent *item; (item = readdir(listing));) {
        bool is_draft = is_named(item->d_name, DRAFT_SUFFIX);
        struct stat found;
        if (!is_draft && !is_named(item->d_name, ENTRY_SUFFIX)) continue;
        if (fstatat(descriptor, item->d_name, &found, AT_SYMLINK_NOFOLLOW)) continue;
        if (is_draft) {
            if (time(NULL) - found.st_mtime > ABANDONED_SECONDS) unlinkat(descriptor, item->d_name, 0);
            continue;
        }
        listed entry = {.size = (uint64_t)found.st_size,
                        .used = (uint64_t)found.st_mtim.tv_sec * 1000000000 + (uint64_t)found.st_mtim.tv_nsec};
        memcpy(entry.name, item->d_name, NAME_SIZE);
        text_add_bytes(&list, &entry, sizeof entry);
        total += entry.size;
    }
    listed *entries = (listed *)list.data;
    size_t count = list.failed ? 0 : list.size / sizeof *entries;
    if (count) qsort(entries, count, sizeof *entries, by_last_use);
    for (size_t i = 0; i < count && total > opened->limit - opened->limit / SWEEPS_PER_LIMIT; i++) {
        unlinkat(descriptor, entries[i].name, 0);
        total -= entries[i].size;
    }
    text_free(&list);
    closedir(listing);
}

/* ---- Storing ---- */

static bool write_all(int file, const void *bytes, size_t size) {
    for (const char *at = bytes; size;) {
        ssize_t count = write(file, at, size);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return false;
        at += count, size -= (size_t)count;
    }
    return true;
}

/* Differs between threads, processes and machines that share the folder; O_EXCL catches the rest. */
static uint64_t draft_number(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return hash_word(hash_word(hash_bytes(0, &now, sizeof now), (uint64_t)getpid()), (uintptr_t)&now);
}

/* Writing past the process's own limit on files would end it with SIGXFSZ. */
static bool fits(const cache *opened, uint64_t size) {
    struct rlimit files;
    return size <= opened->limit / 2 && getrlimit(RLIMIT_FSIZE, &files) == 0 && size <= files.rlim_cur;
}

void cache_store(cache *opened, const text *key, const void *entry, size_t size) {
    uint64_t whole = sizeof(header) + key->size + size;
    if (!opened || key->failed || !fits(opened, whole)) return;
    char draft[NAME_SIZE], name[NAME_SIZE];
    make_name(draft, draft_number(), DRAFT_SUFFIX);
    make_name(name, hash_bytes(0, key->data, key->size), ENTRY_SUFFIX);
    int file = openat(opened->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return;

    header start = make_header(key, entry, size);
    bool written =
        write_all(file, &start, sizeof start) && write_all(file, key->data, key->size) && write_all(file, entry, size);
    if (close(file) || !written || renameat(opened->folder, draft, opened->folder, name))
        unlinkat(opened->folder, draft, 0);

    if (atomic_fetch_add(&opened->unswept, whole) + whole < opened->limit / SWEEPS_PER_LIMIT) return;
    atomic_store(&opened->unswept, 0);
    sweep(opened);
}
