/* sluice-bench: picks workloads, measures each, and reports. README.md describes the method. */
#include "driver/process.h"
#include "driver/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] = "usage: sluice-bench [OPTION]... [WORKLOAD | SET | PATTERN]...\n"
                            "  --list             print the workloads that would run, with their sets\n"
                            "  --device cpu|gpu   run on one side only (default: both, where there is a GPU driver)\n"
                            "  --only PATTERNS    run these entries only, such as 'sluice,openmp-*'\n"
                            "  --json FILE        also write the results there\n"
                            "  --turns N          timed passes of each entry (default: 7, fewer for slow work)\n"
                            "  --pass MS          how long a pass lasts at least (default: 10)\n"
                            "  --limit SECONDS    give up on a turn after this long (default: 15)\n"
                            "  --budget SECONDS   start no workload after this long\n";

typedef struct command_line {
    settings how;
    const char *device, *json;
    double budget;
    bool list;
    char **names;
    int name_count;
} command_line;

static double number_in(const char *option, double least, double most) {
    char *end;
    double value = strtod(optarg, &end);
    if (!*end && value >= least && value <= most) return value;
    fprintf(stderr, "sluice-bench: --%s is \"%s\", but must be a number from %g to %g\n", option, optarg, least, most);
    exit(2);
}

static command_line parse(int count, char **arguments) {
    static const struct option OPTIONS[] = {
        {"list", no_argument, NULL, 'l'},        {"device", required_argument, NULL, 'd'},
        {"only", required_argument, NULL, 'o'},  {"json", required_argument, NULL, 'j'},
        {"turns", required_argument, NULL, 't'}, {"pass", required_argument, NULL, 'p'},
        {"limit", required_argument, NULL, 'm'}, {"budget", required_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},        {0}};
    command_line line = {.how = {.pass_seconds = 0.01, .limit_seconds = 15}, .budget = 1e9};
    for (int option; (option = getopt_long(count, arguments, "h", OPTIONS, NULL)) != -1;) switch (option) {
        case 'l': line.list = true; break;
        case 'd': line.device = optarg; break;
        case 'o': line.how.only = optarg; break;
        case 'j': line.json = optarg; break;
        case 't': line.how.turns = (unsigned)number_in("turns", 1, MAX_TURNS); break;
        case 'p': line.how.pass_seconds = number_in("pass", 0.01, 1e4) / 1e3; break;
        case 'm': line.how.limit_seconds = number_in("limit", 0.001, 1e5); break;
        case 'b': line.budget = number_in("budget", 0, 1e9); break;
        case 'h': fputs(USAGE, stdout); exit(0);
        default: fputs(USAGE, stderr); exit(2);
        }
    if (line.device && strcmp(line.device, "cpu") != 0 && strcmp(line.device, "gpu") != 0) {
        fprintf(stderr, "sluice-bench: --device is \"%s\", but must be cpu or gpu\n", line.device);
        exit(2);
    }
    line.names = arguments + optind;
    line.name_count = count - optind;
    cpu_set_t allowed;
    line.how.cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    return line;
}

static bool is_named(const workload *load, const char *name) {
    return any_matches(name, load->name) || any_matches(load->sets, name);
}

static bool is_selected(const command_line *line, const workload *load) {
    if (line->device && load->gpu != (strcmp(line->device, "gpu") == 0)) return false;
    for (int i = 0; i < line->name_count; i++)
        if (is_named(load, line->names[i])) return true;
    return !line->name_count && !any_matches(load->sets, "long");
}

static bool names_are_known(const command_line *line) {
    for (int i = 0; i < line->name_count; i++) {
        size_t k = 0;
        while (k < WORKLOAD_COUNT && !is_named(&WORKLOADS[k], line->names[i])) k++;
        if (k < WORKLOAD_COUNT) continue;
        fprintf(stderr, "sluice-bench: no workload or set matches \"%s\"; --list shows them\n", line->names[i]);
        return false;
    }
    return true;
}

static void list(const command_line *line) {
    for (const workload *load = WORKLOADS; load < WORKLOADS + WORKLOAD_COUNT; load++)
        if (is_selected(line, load))
            printf("%s %-16s %-22s %s\n", load->gpu ? "gpu" : "cpu", load->name, load->sets, load->what);
}

static size_t run(const command_line *line, result *results) {
    size_t count = 0;
    double began = seconds_now();
    puts("Each row: the median, half its interquartile range, and its time as a multiple of the first row's.");
    for (const workload *load = WORKLOADS; load < WORKLOADS + WORKLOAD_COUNT; load++) {
        if (!is_selected(line, load)) continue;
        if (seconds_now() - began > line->budget) {
            printf("%s %s: skipped, as the budget is spent\n", load->gpu ? "gpu" : "cpu", load->name);
            continue;
        }
        measure(load, &line->how, &results[count]);
        if (results[count].entry_count) report_table(&results[count++]);
    }
    process_end_all();
    return count;
}

int main(int argument_count, char **arguments) {
    command_line line = parse(argument_count, arguments);
    if (!names_are_known(&line)) return 2;
    if (line.list) return list(&line), 0;
    if (!line.device && !dlopen("libcuda.so.1", RTLD_LAZY)) {
        puts("The GPU workloads are skipped: there is no libcuda.so.1.");
        line.device = "cpu";
    }
    FILE *json = line.json ? fopen(line.json, "we") : NULL;
    if (line.json && !json)
        return fprintf(stderr, "sluice-bench: cannot write %s: %s\n", line.json, strerror(errno)), 2;
    result *results = calloc(WORKLOAD_COUNT, sizeof *results);
    if (!results) return perror("sluice-bench"), 2;

    size_t count = run(&line, results);
    bool failed = report_summary(results, count, line.how.cores) > 0;
    if (json) {
        report_json(json, results, count, line.how.cores);
        if (ferror(json) | fclose(json)) failed = true, perror(line.json);
    }
    free(results);
    return failed;
}
