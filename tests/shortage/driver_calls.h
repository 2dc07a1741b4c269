/* Intercepts the library's calls of a real driver, so that a shortage can refuse any of its calls, and counts the
 * driver's objects. The linker sends the library's look-ups here, and it gets a wrapper for each function that
 * a rule matches. Arguments and results must be integers or pointers, as all of those functions' are. */
#ifndef SLUICE_TESTS_DRIVER_CALLS_H
#define SLUICE_TESTS_DRIVER_CALLS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum call_role {
    CALL_DOES,       /* refused, it is not made */
    CALL_MAKES,      /* likewise; otherwise it gives an object */
    CALL_FREES,      /* refused, it is made all the same: nobody could do anything about such a leak */
    CALL_WAITS,      /* likewise, if it succeeds: a device that has really failed no longer runs */
    CALL_FINDS,      /* gives the address of another function, which gets a wrapper too */
    CALL_CANNOT_FAIL /* it has no failure that the library could meet */
} call_role;

/* Arguments count from 1, and zero is none. */
typedef struct call_rule {
    const char *names; /* a pattern, such as "cuMem@(Alloc|Free)*". The first rule that matches counts. */
    call_role role;
    const char *object; /* the kind that it makes or frees */
    int object_at;      /* the object is made only if this argument is not NULL; for CALL_FINDS, where the name is */
    bool gives_pointer; /* its result is that, or NULL, in place of an error */
    int error_at;       /* which then goes here, unless that is NULL */
    bool outlasts;      /* it works on when the device is lost */
    bool is_spared;     /* it is only counted */
} call_rule;

typedef struct driver_rules {
    const char *backends;    /* a pattern */
    const call_rule *rules;  /* up to one with no names */
    int no_memory, broken;   /* the errors of a call that is refused once, and of a shortage that lasts */
    const char *error_names; /* a pattern for a message that passes either on */
} driver_rules;

extern const driver_rules gpu_call_rules, opencl_rules;

/* NULL if that back end's calls are not followed. */
const driver_rules *driver_rules_of(const char *backend);
/* The name of a source, or NULL past the last function that has been looked up. */
const char *driver_function(size_t source);

/* Takes the objects that exist now as meant to stay. */
void driver_objects_mark(void);
/* A kind of which there are more than at the mark, or fewer; or NULL. */
const char *driver_objects_changed(long *by);

#endif
