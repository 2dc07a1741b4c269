#include "backends/cpu/compiler.h"

#include "backends/cpu/processor.h"
#include "base/search.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64, MAX_LOG = 16 << 10 };

/* ---- Finding the compiler ---- */

typedef struct compiler {
    char path[PATH_MAX];
    struct stat file; /* behind any links */
    /* `zig cc` would first spend 9 s on its own libraries, and then keep every kernel in a cache with no limit. So
     * Zig's clang and its linker are run one after the other instead. */
    bool is_zig;
} compiler;

static bool search(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/')) return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_usable_file(path, X_OK);
    const char *folders = getenv("PATH");
    return search_folders(folders ? folders : "/usr/local/bin:/usr/bin:/bin", name, X_OK, path);
}

static const char *chosen_compiler(void) {
    const char *chosen = getenv("SLUICE_CC");
    return chosen && *chosen ? chosen : NULL;
}

static bool find_compiler(compiler *found) {
    const char *chosen = chosen_compiler();
    char *path = found->path;
    bool is_found = chosen ? search(chosen, path)
                           : search("cc", path) || search("gcc", path) || search("clang", path) ||
                                 search_packages("ziglang/zig", X_OK, path);
    found->is_zig = is_found && !strcmp(strrchr(path, '/'), "/zig");
    return is_found && !stat(path, &found->file);
}

/* ---- Keys of the cache. It also lists the latest compilers that filled it, for a process that has none. ---- */

enum { LISTED_COMPILERS = 8, IDENTITY_SIZE = PATH_MAX + 80 };

static const text LIST_KEY = {.data = "cpu compilers", .size = sizeof "cpu compilers" - 1};

static void identify(const compiler *with, char identity[IDENTITY_SIZE]) {
    snprintf(identity, IDENTITY_SIZE, "%s %lld %lld.%ld", with->path, (long long)with->file.st_size,
             (long long)with->file.st_mtim.tv_sec, with->file.st_mtim.tv_nsec);
}

static void make_key(const char *identity, const text *code, const char *const *flags, text *key) {
    text_format(key, "cpu\ncompiler %s\n", identity);
    processor_identify(key);
    for (; *flags; flags++) text_format(key, "%s\n", *flags);
    text_add_bytes(key, code->data, code->size);
}

/* The list is of identities, the newest first, each with its NUL. */
static void list_compiler(cache *in, const char *identity) {
    text old = {0}, updated = {0};
    cache_load(in, &LIST_KEY, &old);
    text_add_bytes(&updated, identity, strlen(identity) + 1);
    bool is_listed = false;
    for (size_t at = 0, count = 1; at < old.size; at += strlen(old.data + at) + 1, count++) {
        is_listed |= strcmp(old.data + at, identity) == 0;
        if (count < LISTED_COMPILERS) text_add_bytes(&updated, old.data + at, strlen(old.data + at) + 1);
    }
    if (!is_listed && !old.failed && !updated.failed) cache_store(in, &LIST_KEY, updated.data, updated.size);
    text_free(&old);
    text_free(&updated);
}

/* ---- A private folder for one build ---- */

typedef struct workspace {
    char folder[PATH_MAX - 32], source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
    unsigned parts;
} workspace;

static const char *object_path(const workspace *files, unsigned part, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/part%u.o", files->folder, part);
    return path;
}

static slc_status workspace_open(workspace *made) {
    /* The loader knows a library by its name, so no name may come twice in a process. */
    static atomic_uint serial;
    const char *parent = getenv("TMPDIR");
    made->parts = 0;
    if (!parent || *parent != '/') parent = "/tmp";
    snprintf(made->folder, sizeof made->folder, "%s/sluice-XXXXXX", parent);
    if (!mkdtemp(made->folder))
        return fail(SLC_IO_FAILED, "cannot make a folder in %s for the C compiler: %s", parent, strerror(errno));
    snprintf(made->source, PATH_MAX, "%s/kernels.c", made->folder);
    snprintf(made->library, PATH_MAX, "%s/kernels%u.so", made->folder, atomic_fetch_add(&serial, 1));
    snprintf(made->log, PATH_MAX, "%s/log", made->folder);
    return SLC_OK;
}

static void workspace_close(const workspace *used) {
    unlink(used->source);
    unlink(used->library);
    unlink(used->log);
    for (unsigned i = 0; i < used->parts; i++) unlink(object_path(used, i, (char[PATH_MAX]){0}));
    rmdir(used->folder);
}

static bool write_all(int file, const text *bytes) {
    for (size_t done = 0; done < bytes->size;) {
        ssize_t written = write(file, bytes->data + done, bytes->size - done);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

static slc_status write_file(const char *path, const text *bytes) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    bool written = file >= 0 && write_all(file, bytes);
    int cause = errno;
    if (file >= 0 && close(file) && written && errno != EINTR) written = false, cause = errno;
    return written ? SLC_OK : fail(SLC_IO_FAILED, "cannot write %s: %s", path, strerror(cause));
}

/* ---- Running the compiler ---- */

/* Gives an errno. The child has no input, writes to the log, and blocks no signal, though runtime threads do. It has a
 * process group of its own, so that the terminal's Ctrl-C reaches only the program, which may well handle it. */
static int spawn(const char *const *arguments, const char *log, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, restored;
    sigemptyset(&none);
    sigemptyset(&restored);
    sigaddset(&restored, SIGCHLD);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    int cause = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!cause)
        cause = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (!cause) cause = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!cause) cause = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static slc_status explain_failure(const compiler *with, const workspace *files, int outcome) {
    text log = {0};
    text_add_file(&log, files->log);
    if (WIFSIGNALED(outcome))
        error_set("the C compiler %s was ended by signal %d\n%.*s", with->path, WTERMSIG(outcome), MAX_LOG,
                  text_string(&log));
    else
        error_set("the C compiler %s made no library (exit status %d)\n%.*s", with->path, WEXITSTATUS(outcome), MAX_LOG,
                  text_string(&log));
    text_free(&log);
    return SLC_BUILD_FAILED;
}

static slc_status start(const compiler *with, const workspace *files, const char *const *arguments, pid_t *child) {
    int cause = spawn(arguments, files->log, child);
    if (!cause) return SLC_OK;
    return fail(cause == ENOMEM ? SLC_NO_MEMORY : SLC_BUILD_FAILED, "cannot run the C compiler %s: %s", with->path,
                strerror(cause));
}

/* `inputs` and `flags` end in NULL. */
static slc_status start_compiler(const compiler *with, const workspace *files, const char *const *inputs,
                                 const char *const *flags, pid_t *child) {
    const char *arguments[MAX_ARGUMENTS] = {with->path, "clang"};
    size_t count = with->is_zig ? 2 : 1;
    arguments[count++] = "-fPIC";
    arguments[count++] = "-pipe";
    while (*inputs) arguments[count++] = *inputs++;
    for (const char *const *flag = processor_flags(); *flag; flag++) arguments[count++] = *flag;
    while (*flags && count < MAX_ARGUMENTS - 1) arguments[count++] = *flags++;
    return start(with, files, arguments, child);
}

/* The file that the loader takes for `name`, or NULL. It stays loaded, since the string is the loader's. */
static const char *system_library(const char *name) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_NODELETE);
    struct link_map *map = NULL;
    if (!library) return NULL;
    const char *path = dlinfo(library, RTLD_DI_LINKMAP, &map) ? NULL : map->l_name;
    dlclose(library);
    return path;
}

/* A machine with no compiler has no libm.so for -lm to find, so this links with the libraries that programs run with.
 */
static slc_status start_zig_linker(const compiler *with, const workspace *files, const char *const *inputs,
                                   pid_t *child) {
    static const char *const libraries[] = {"libm.so.6", "libc.so.6", "libgcc_s.so.1"};
    const char *arguments[MAX_ARGUMENTS] = {with->path, "ld.lld", "--as-needed"};
    size_t count = 3;
    while (*inputs) arguments[count++] = *inputs++;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        arguments[count] = system_library(libraries[i]);
        if (arguments[count]) count++;
    }
    return start(with, files, arguments, child);
}

/* In a program that ignores SIGCHLD or reaps all children, waitpid fails once the child has gone, and only its output
 * tells how it went. */
static slc_status wait_for_compiler(const compiler *with, const workspace *files, pid_t child, const char *output) {
    int outcome = 0;
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) continue;
    return outcome || access(output, R_OK) ? explain_failure(with, files, outcome) : SLC_OK;
}

/* All at once. */
static slc_status compile_parts(const compiler *with, const workspace *files, const char *const *flags,
                                char (*objects)[PATH_MAX]) {
    pid_t children[LANG_MOST_PARTS];
    slc_status status = SLC_OK;
    unsigned started = 0;
    for (; !status && started < files->parts; started += !status) {
        char part[32];
        snprintf(part, sizeof part, "-DSLC_PART=%u", started);
        const char *inputs[] = {"-c", part, "-o", object_path(files, started, objects[started]), files->source, NULL};
        status = start_compiler(with, files, inputs, flags, &children[started]);
    }
    for (unsigned i = 0; i < started; i++) {
        slc_status own = wait_for_compiler(with, files, children[i], objects[i]);
        if (own) status = own;
    }
    return status;
}

static slc_status run_compiler(const compiler *with, const workspace *files, const char *const *flags) {
    char objects[LANG_MOST_PARTS][PATH_MAX];
    const char *inputs[5 + LANG_MOST_PARTS] = {"-shared", "-o", files->library, files->source};
    slc_status status = compile_parts(with, files, flags, objects);
    for (unsigned i = 0; i < files->parts; i++) inputs[3 + i] = objects[i];
    pid_t child;
    if (!status)
        status = with->is_zig ? start_zig_linker(with, files, inputs, &child)
                              : start_compiler(with, files, inputs, flags, &child);
    return status ? status : wait_for_compiler(with, files, child, files->library);
}

/* A linker that was killed, or that ran out of disk, may leave part of a library, and the loader would crash on it.
 * The table of sections comes last in the file. */
static bool is_whole_library(const text *image) {
    ElfW(Ehdr) header;
    if (image->size < sizeof header) return false;
    memcpy(&header, image->data, sizeof header);
    return !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_shoff <= image->size &&
           (size_t)header.e_shnum * header.e_shentsize <= image->size - header.e_shoff;
}

static slc_status compile(const compiler *with, const text *code, const char *const *flags, unsigned parts,
                          text *image) {
    workspace files;
    slc_status status = workspace_open(&files);
    if (status) return status;
    files.parts = parts > 1 ? parts : with->is_zig ? 1 : 0;
    status = write_file(files.source, code);
    if (!status) status = run_compiler(with, &files, flags);
    if (!status) status = text_add_file(image, files.library);
    if (!status && image->failed) status = fail_no_memory();
    if (!status && !is_whole_library(image))
        status =
            fail(SLC_BUILD_FAILED, "the C compiler %s left only part of a library, in %s", with->path, files.folder);
    workspace_close(&files);
    return status;
}

/* ---- Loading ---- */

/* Needs no folder that allows programs. A descriptor's number comes again, and the loader would answer
 * with the library that had it before, so the path also spells out a serial number in steps that lead nowhere. */
static void *load_from_memory(const text *image) {
    static _Atomic uint64_t serial;
    int file = memfd_create("sluice-kernels", MFD_CLOEXEC);
    if (file < 0) return NULL;
    char path[256] = "/proc/self/fd/";
    size_t length = strlen(path);
    for (uint64_t bits = atomic_fetch_add(&serial, 1) + 1; bits; bits >>= 1) {
        if (bits & 1) path[length++] = '.';
        path[length++] = '/';
    }
    snprintf(path + length, sizeof path - length, "%d", file);
    /* Another copy of this library in the process counts for itself. */
    void *taken = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *library = !taken && write_all(file, image) ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (taken) dlclose(taken);
    close(file);
    return library;
}

static slc_status load(const text *image, void **library) {
    *library = load_from_memory(image);
    if (*library) return SLC_OK;
    workspace files;
    slc_status status = workspace_open(&files);
    if (status) return status;
    status = write_file(files.library, image);
    if (!status) *library = dlopen(files.library, RTLD_NOW | RTLD_LOCAL);
    if (!status && !*library) status = fail(SLC_BUILD_FAILED, "cannot load what the C compiler made: %s", dlerror());
    workspace_close(&files);
    return status;
}

static bool load_cached(cache *from, const text *key, void **library) {
    text image = {0};
    bool is_loaded = !key->failed && cache_load(from, key, &image) && !image.failed && !load(&image, library);
    text_free(&image);
    return is_loaded;
}

static slc_status load_without_compiler(cache *from, const text *code, const char *const *flags, void **library) {
    if (chosen_compiler())
        return fail(SLC_BUILD_FAILED, "no C compiler: SLUICE_CC is \"%s\", which is not a program that can be run",
                    chosen_compiler());
    text listed = {0};
    bool is_loaded = false;
    cache_load(from, &LIST_KEY, &listed);
    for (size_t at = 0; !is_loaded && at < listed.size; at += strlen(listed.data + at) + 1) {
        text key = {0};
        make_key(listed.data + at, code, flags, &key);
        is_loaded = load_cached(from, &key, library);
        text_free(&key);
    }
    text_free(&listed);
    if (is_loaded) return SLC_OK;
    return fail(SLC_BUILD_FAILED, "no C compiler: the cpu back end needs one to build OpenCL C, and PATH has no cc, "
                                  "gcc or clang. Install one, name it in SLUICE_CC, or install the Python package's "
                                  "`cpu` extra");
}

slc_status compiler_load(cpu_device *device, const text *code, const char *const *flags, unsigned parts,
                         void **library) {
    compiler with;
    if (!find_compiler(&with)) return load_without_compiler(device->cache, code, flags, library);
    char identity[IDENTITY_SIZE];
    identify(&with, identity);
    text key = {0}, image = {0};
    make_key(identity, code, flags, &key);
    slc_status status = key.failed ? fail_no_memory() : SLC_OK;
    if (!status && !load_cached(device->cache, &key, library)) {
        status = compile(&with, code, flags, parts, &image);
        if (!status) status = load(&image, library);
        if (!status) {
            backend_count(&device->base, SLC_KERNEL_BUILDS, 1);
            cache_store(device->cache, &key, image.data, image.size);
        }
    }
    if (!status) list_compiler(device->cache, identity);
    text_free(&image);
    text_free(&key);
    return status;
}
