#include "backends/cpu/processor.h"

#include "backends/backend.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static uint32_t vendor_id, clock_mhz;
static char name[80], features[256]; /* set once: a hypervisor makes each question slow */

#ifdef __x86_64__
#include <cpuid.h>

static void examine(void) {
    unsigned brand[13] = {0}, basic[4] = {0}, extended[4] = {0}, more[4] = {0}, vendor[4] = {0}, enabled = 0;
    for (size_t i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2], &brand[4 * i + 3]);
    const char *words = (const char *)brand;
    words += strspn(words, " ");
    int length = (int)strlen(words);
    while (length && words[length - 1] == ' ') length--;
    snprintf(name, sizeof name, "%.*s", length ? length : 6, length ? words : "x86-64");

    __get_cpuid(0, &basic[0], &basic[1], &basic[2], &basic[3]);
    vendor_id = basic[1] == signature_INTEL_ebx ? PCI_INTEL : basic[1] == signature_AMD_ebx ? PCI_AMD_CPU : 0;
    __get_cpuid(1, &basic[0], &basic[1], &basic[2], &basic[3]);
    __get_cpuid_count(7, 0, &extended[0], &extended[1], &extended[2], &extended[3]);
    __get_cpuid_count(7, 1, &more[0], &more[1], &more[2], &more[3]);
    __get_cpuid(0x80000001, &vendor[0], &vendor[1], &vendor[2], &vendor[3]);
    if (basic[2] & bit_OSXSAVE) __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
    /* Not basic[1], which tells the cores apart. */
    snprintf(features, sizeof features, "%x %x %x %x %x %x %x %x %x %x", basic[0], basic[2], basic[3], extended[1],
             extended[2], extended[3], more[0], vendor[2], vendor[3], enabled);
}
#else
static void examine(void) {
    struct utsname system;
    snprintf(name, sizeof name, "%s", uname(&system) ? "CPU" : system.machine);
    char model[64] = "";
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "re");
    if (file && !fgets(model, sizeof model, file)) model[0] = 0;
    if (file) fclose(file);
    if (strtoull(model, NULL, 16) >> 24 == 'A') vendor_id = PCI_ARM; /* the implementer's code */
    snprintf(features, sizeof features, "%lx %lx %s", getauxval(AT_HWCAP), getauxval(AT_HWCAP2), model);
}
#endif

const char *processor_name(void) {
    pthread_once(&once, examine);
    return name;
}

uint32_t processor_vendor(void) {
    pthread_once(&once, examine);
    return vendor_id;
}

/* The number on the file's first line that starts with `key`, or zero. */
static double read_number(const char *path, const char *key) {
    FILE *file = fopen(path, "re");
    double number = 0;
    for (char line[256]; file && !number && fgets(line, sizeof line, file);)
        if (!strncmp(line, key, strlen(key))) number = strtod(line + strcspn(line, "0123456789"), NULL);
    if (file) fclose(file);
    return number;
}

/* A virtual machine has no cpufreq. */
static void read_clock(void) {
    double khz = read_number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "");
    clock_mhz = (uint32_t)(khz ? khz / 1000 : read_number("/proc/cpuinfo", "cpu MHz"));
}

uint32_t processor_clock_mhz(void) {
    static pthread_once_t read = PTHREAD_ONCE_INIT;
    pthread_once(&read, read_clock);
    return clock_mhz;
}

void processor_identify(text *key) {
    pthread_once(&once, examine);
    text_format(key, "processor %s %s\n", name, features);
}

const char *const *processor_flags(void) {
    static const char *const flags[] = {
#if defined(__x86_64__)
        "-march=native",
#elif defined(__aarch64__) || defined(__powerpc64__)
        "-mcpu=native",
#endif
        NULL
    };
    return flags;
}
