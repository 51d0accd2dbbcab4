#include "results/node_logs.h"

Measurement measure_node_logs(Arena *arena, const NodeLogs *run) {
    Arena *scratch = arena_child(arena);
    const Log log = log_read(scratch, run->logs[run->with_figures].path, run->grammar, run->settings, run->notices);
    const Measurement measured = measure_log(arena, &log);
    arena_clear(scratch);
    return measured;
}
