/* Where the last lines of a log begin. */
#ifndef CVSCONF_RESULTS_TAIL_H
#define CVSCONF_RESULTS_TAIL_H

#include "results/lines.h"

/* The offset from which `tail -n LINES` would print. */
uint64_t log_tail_offset(const LogFile *file, size_t lines);

#endif
