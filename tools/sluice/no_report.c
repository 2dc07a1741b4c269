/* Takes the place of report/ in a build that did not find its libraries. */
#include "command.h"

#ifndef SLUICE_HAS_REPORT
static int run(int count, char **arguments) {
    (void)count, (void)arguments;
    error_set("this build lacks it. Install Jansson 2.14 and zlib (libjansson-dev and zlib1g-dev), and build again");
    return report_failure(&report_command);
}

const command report_command = {"report", "TRACE", "Sums up a trace, in a build with Jansson and zlib.", "",
                                .run = run};
#endif
