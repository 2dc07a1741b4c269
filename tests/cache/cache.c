/* The disk cache, also when its files are damaged and the system refuses. */
#include "base/cache.h"
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* ---- The disk. After `calls_left` calls that change it, the next meets `fault`: an errno, or death. ---- */

enum { KILL = -1 };
static int calls_left = -1, fault;

static bool disk_fails(void) {
    if (calls_left > 0) {
        calls_left--;
        return false;
    }
    if (calls_left < 0) return false;
    if (fault == KILL) raise(SIGKILL);
    errno = fault;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
ssize_t __real_write(int file, const void *bytes, size_t size);
int __real_renameat(int from_folder, const char *from, int to_folder, const char *to);
int __real_mkdir(const char *path, mode_t mode);

ssize_t __wrap_write(int file, const void *bytes, size_t size) {
    return disk_fails() ? -1 : __real_write(file, bytes, size > 4096 ? 4096 : size);
}
int __wrap_renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return disk_fails() ? -1 : __real_renameat(from_folder, from, to_folder, to);
}
int __wrap_mkdir(const char *path, mode_t mode) { return disk_fails() ? -1 : __real_mkdir(path, mode); }
// NOLINTEND(bugprone-reserved-identifier)

/* ---- Entries that are `size` copies of one letter ---- */

static void close_cache(void *opened) { cache_close(opened); }

static cache *open_cache(const char *folder) {
    cache *opened;
    CHECK_EQ(cache_open(folder, &opened), SLC_OK);
    test_defer(close_cache, opened);
    return opened;
}

static text key_of(const char *name) { return (text){.data = (char *)name, .size = strlen(name)}; }

static void store(cache *opened, const char *name, char letter, size_t size) {
    text key = key_of(name);
    cache_store(opened, &key, memset(test_memory(size + 1), letter, size), size);
}

/* The entry's letter, or 0 for a miss. */
static char load(cache *opened, const char *name, size_t size) {
    text key = key_of(name), entry = {0};
    bool hit = cache_load(opened, &key, &entry);
    CHECK_EQ(entry.size, hit ? size : 0);
    char letter = *text_string(&entry);
    for (size_t i = 0; i < entry.size; i++) CHECK_EQ(entry.data[i], letter);
    text_free(&entry);
    return letter;
}

typedef struct listing {
    size_t count, bytes;
    const char *first;
} listing;

static listing list(const char *folder, const char *pattern) {
    glob_t found;
    listing files = {0, 0, ""};
    if (glob(test_format("%s/%s", folder, pattern), 0, NULL, &found)) return files;
    for (struct stat status; files.count < found.gl_pathc; files.bytes += (size_t)status.st_size)
        CHECK_EQ(stat(found.gl_pathv[files.count++], &status), 0);
    files.first = test_format("%s", found.gl_pathv[0]);
    globfree(&found);
    return files;
}

static void set_age(const char *path, time_t seconds) {
    struct timespec then = {time(NULL) - seconds, 0};
    CHECK_EQ(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static int mode_of(const char *path) {
    struct stat status;
    CHECK_EQ(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static void overwrite(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

TEST(an_entry_comes_back_for_its_own_key_only) {
    const char *folder = test_folder();
    store(open_cache(folder), "source -O2 gcc-12 skylake", 'a', 10000);
    cache *later = open_cache(folder);
    CHECK_EQ(load(later, "source -O2 gcc-12 skylake", 10000), 'a');
    CHECK_EQ(load(later, "source -O3 gcc-12 skylake", 10000), 0);
    CHECK_EQ(load(later, "source -O2 gcc-12 skylak", 10000), 0);
}

TEST(keys_whose_hashes_collide_are_told_apart) {
    const char *first = test_folder(), *second = test_folder();
    store(open_cache(first), "one", 'a', 100);
    store(open_cache(second), "two", 'b', 100);
    CHECK_EQ(rename(list(first, "*").first, list(second, "*").first), 0);
    CHECK_EQ(load(open_cache(second), "two", 100), 0);
}

TEST(every_cut_and_every_changed_byte_is_a_miss) {
    const char *folder = test_folder();
    cache *opened = open_cache(folder);
    store(opened, "key", 'a', 45);
    const char *path = list(folder, "*").first;
    size_t size;
    char *whole = test_read_file(path, &size);
    for (size_t i = 0; i < size; i++) {
        overwrite(path, whole, i);
        CHECK_EQ(load(opened, "key", 45), 0);
        whole[i] ^= 0x10;
        overwrite(path, whole, size);
        CHECK_EQ(load(opened, "key", 45), 0);
        whole[i] ^= 0x10;
    }
    overwrite(path, whole, size + 1);
    CHECK_EQ(load(opened, "key", 45), 0);
    store(opened, "key", 'b', 45);
    CHECK_EQ(load(opened, "key", 45), 'b');
}

TEST(a_pipe_or_a_file_that_others_can_write_is_a_miss) {
    const char *folder = test_folder();
    cache *opened = open_cache(folder);
    store(opened, "key", 'a', 10);
    const char *path = list(folder, "*").first;
    CHECK_EQ(chmod(path, 0666), 0);
    CHECK_EQ(load(opened, "key", 10), 0);
    CHECK(unlink(path) == 0 && mkfifo(path, 0600) == 0);
    CHECK_EQ(load(opened, "key", 10), 0);
}

TEST(a_writer_killed_at_any_step_leaves_the_old_entry) {
    const char *folder = test_folder();
    cache *opened = open_cache(folder);
    store(opened, "key", 'a', 20000);
    size_t deaths = 0;
    for (int status;; deaths++) {
        pid_t child = fork();
        if (!child) {
            calls_left = (int)deaths, fault = KILL;
            store(opened, "key", 'b', 20000);
            _exit(0);
        }
        CHECK_EQ(waitpid(child, &status, 0), child);
        CHECK_EQ(load(opened, "key", 20000), WIFSIGNALED(status) ? 'a' : 'b');
        if (!WIFSIGNALED(status)) break;
    }
    CHECK_GE(deaths, 8);
    CHECK_EQ(list(folder, "*.draft").count, deaths);

    set_age(list(folder, "*.draft").first, 3600); /* the others might still have their writers */
    store(open_cache(folder), "other", 'c', 10);
    CHECK_EQ(list(folder, "*.draft").count, deaths - 1);
}

TEST(a_full_disk_drops_the_store_and_leaves_nothing_behind) {
    const char *folder = test_folder();
    cache *opened = open_cache(folder);
    store(opened, "key", 'a', 20000);
    for (int step = 0; step < 8; step++) {
        calls_left = step, fault = ENOSPC;
        store(opened, "key", 'b', 20000);
        calls_left = -1;
        CHECK_EQ(load(opened, "key", 20000), 'a');
        CHECK_EQ(list(folder, "*").count, 1);
    }
}

TEST(a_read_only_disk_still_gives_what_it_holds) {
    const char *folder = test_folder();
    store(open_cache(folder), "old", 'a', 10);
    calls_left = 0, fault = EROFS;
    cache *opened = open_cache(folder), *unmade = open_cache(test_format("%s/new", folder));
    store(opened, "new", 'b', 10);
    calls_left = -1;
    CHECK(!unmade);
    CHECK_EQ(load(opened, "old", 10), 'a');
    CHECK_EQ(load(opened, "new", 10), 0);
}

TEST(a_limit_on_file_size_does_not_end_the_process) {
    cache *opened = open_cache(test_folder());
    struct rlimit usual;
    CHECK_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    store(opened, "key", 'a', 5000);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
    CHECK_EQ(load(opened, "key", 5000), 0);
}

TEST(sixteen_processes_see_only_whole_entries) {
    const char *folder = test_format("%s/made/by/all", test_folder());
    for (int i = 0; i < 16; i++) {
        if (fork()) continue;
        cache *opened = open_cache(folder);
        bool always_hit = true;
        for (int round = 0; round < 30; round++) {
            const char *name = test_format("key %d", round % 3);
            store(opened, name, (char)('a' + i), 30000);
            always_hit &= load(opened, name, 30000) != 0;
        }
        _exit(!always_hit);
    }
    for (int i = 0, status; i < 16; i++) CHECK(wait(&status) > 0 && status == 0);
    CHECK_EQ(list(folder, "*").count, 3);
}

TEST(the_folder_and_its_entries_are_private) {
    const char *folder = test_format("%s/a b; $(c)/'d'", test_folder());
    mode_t usual = umask(0);
    store(open_cache(folder), "key", 'a', 10);
    umask(usual);
    CHECK_EQ(mode_of(folder), 0700);
    CHECK_EQ(mode_of(list(folder, "*").first), 0600);
}

TEST(a_folder_that_others_can_write_gets_a_private_one_inside) {
    const mode_t modes[] = {0720, 0702, 01777};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const char *folder = test_folder(), *own = test_format("%s/sluice-%u", folder, (unsigned)geteuid());
        CHECK_EQ(chmod(folder, modes[i]), 0);
        store(open_cache(folder), "key", 'a', 100);
        CHECK_EQ(list(folder, "*").count, 1);
        CHECK_EQ(mode_of(own), 0700);
        CHECK_EQ(list(own, "*").count, 1);
    }
}

TEST(a_folder_that_cannot_be_used_gives_no_cache_and_no_failure) {
    const char *folder = test_folder(), *own = test_format("%s/sluice-%u", folder, (unsigned)geteuid());
    CHECK_EQ(chmod(folder, 0777), 0);
    CHECK_EQ(symlink(test_folder(), own), 0);
    CHECK(!open_cache(folder));
    CHECK_EQ(unlink(own), 0);
    CHECK(mkdir(own, 0700) == 0 && chmod(own, 0777) == 0);
    CHECK(!open_cache(folder));
    const char *file = test_format("%s/file", folder);
    test_write_file(file, "");
    CHECK(!open_cache(file) && !open_cache(test_format("%s/below", file)));
}

TEST(the_folder_is_the_first_that_the_environment_names) {
    const char *variables[] = {"SLUICE_CACHE_DIR", "XDG_CACHE_HOME", "HOME"};
    const char *patterns[] = {"0/*", "1/sluice/*", "2/.cache/sluice/*"}, *base = test_folder();
    for (int i = 0; i < 3; i++) test_setenv(variables[i], test_format("%s/%d", base, i));
    CHECK(!open_cache(""));
    for (int i = 0; i < 3; i++) {
        store(open_cache(NULL), "key", 'a', 10);
        CHECK_EQ(list(base, patterns[i]).count, 1);
        test_setenv(variables[i], NULL);
    }
    cache *homeless = open_cache(NULL);
    CHECK(!homeless);
    store(homeless, "key", 'a', 10);
    CHECK_EQ(load(homeless, "key", 10), 0);
}

TEST(the_least_recently_used_entries_make_room) {
    const char *folder = test_folder(), *own = test_format("%s/notes.kernel", folder);
    test_write_file(own, "the user's");
    set_age(own, 100000);
    test_setenv("SLUICE_CACHE_MB", "1");
    cache *opened = open_cache(folder);
    for (int i = 0; i < 25; i++) {
        store(opened, test_format("%d", i), 'a', 100000);
        test_sleep_ms(10); /* files' times are coarse */
        CHECK_EQ(load(opened, "0", 100000), 'a');
        CHECK_LE(list(folder, "*").bytes, 1 << 20);
    }
    CHECK_EQ(load(opened, "1", 100000), 0);
    CHECK_EQ(load(opened, "20", 100000), 'a');
    CHECK_TEXT(test_read_file(own, NULL), "the user's");
}

TEST(a_malformed_bound_is_named) {
    cache *opened;
    test_setenv("SLUICE_CACHE_MB", "1G");
    CHECK_EQ(cache_open(test_folder(), &opened), SLC_INVALID);
    CHECK_CONTAINS(error_message(), "SLUICE_CACHE_MB is \"1G\"");
}
