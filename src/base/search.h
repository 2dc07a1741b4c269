/* Looks for a file in a list of folders, such as PATH. */
#ifndef SLUICE_BASE_SEARCH_H
#define SLUICE_BASE_SEARCH_H

#include <limits.h>
#include <stdbool.h>

/* Whether `path` is a regular file, behind any links, that allows `mode`, which is as for access(). */
bool is_usable_file(const char *path, int mode);

/* Gives the first usable file called `name` under `folders`, which are separated by colons and may be NULL. */
bool search_folders(const char *folders, const char *name, int mode, char path[PATH_MAX]);

/* The same under SLUICE_PACKAGE_PATH: the folders into which pip has installed the Python package's extras. */
bool search_packages(const char *name, int mode, char path[PATH_MAX]);

#endif
