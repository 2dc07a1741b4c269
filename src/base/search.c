#include "base/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_usable_file(const char *path, int mode) {
    struct stat file;
    return !stat(path, &file) && S_ISREG(file.st_mode) && !access(path, mode);
}

bool search_folders(const char *folders, const char *name, int mode, char path[PATH_MAX]) {
    for (const char *at = folders ? folders : ""; *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX && is_usable_file(path, mode))
            return true;
        at += length;
    }
    return false;
}

bool search_packages(const char *name, int mode, char path[PATH_MAX]) {
    return search_folders(secure_getenv("SLUICE_PACKAGE_PATH"), name, mode, path);
}
