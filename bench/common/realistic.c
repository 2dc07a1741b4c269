#include "common/realistic.h"

#include "common/everyday.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

void job_fail(const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    trial_fail("%s", message);
}

static size_t result_size(const realistic *subject) { return subject->chosen.work->sizes[subject->chosen.output]; }

void realistic_create(realistic *subject, const trial *t) {
    *subject = (realistic){.chosen = everyday_create(t->variant, t->size)};
    if (!subject->chosen.work) subject->chosen = program_create(t->variant, t->size);
    subject->result = trial_allocate(result_size(subject));
}

/* Weights that vary with place and sign make a sum notice values that are moved or negated. */
static double digest_of(const realistic *subject) {
    const program *chosen = &subject->chosen;
    if (!chosen->real_size) return (double)(job_hash(0, subject->result, result_size(subject)) >> 12) + 1;
    double sum = 0;
    for (size_t i = 0; i < result_size(subject) / chosen->real_size; i++) {
        double value = program_real(chosen, subject->result, i);
        sum += (fabs(value) + value / 2) * (double)(1 + i % 251);
    }
    return sum;
}

void realistic_check(realistic *subject) {
    trial_answer_again(&subject->digest, digest_of(subject), subject->chosen.tolerance);
}

void realistic_vary(realistic *subject) {
    static unsigned builds;
    job *varied = subject->chosen.work;
    if (!subject->flags_length) subject->flags_length = 1 + strlen(varied->flags);
    size_t kept = subject->flags_length - 1;
    snprintf(varied->flags + kept, sizeof varied->flags - kept, " -DBUILD=%u", ++builds);
}

void realistic_destroy(realistic *subject) {
    trial_free(subject->result, result_size(subject));
    job_destroy(subject->chosen.work);
}
