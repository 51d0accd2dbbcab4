/* What the fuzz targets share. A target aborts where a promise is broken; the sanitizers do the rest. */
#ifndef CVSCONF_TESTS_FUZZ_FUZZ_H
#define CVSCONF_TESTS_FUZZ_FUZZ_H

#include <stdint.h>

#include "base/str.h"
#include "cvsconf/cvsconf.h"
#include "load/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each target defines this. Any failure of the work aborts, so it must catch those that it allows. */
void fuzz(Arena *arena, Bytes input);

#define REQUIRE(condition) ((condition) ? (void)0 : broken_promise(#condition))
_Noreturn void broken_promise(const char *condition);

/* Cuts the next part off `rest` at a form feed. */
Bytes next_part(Arena *arena, Bytes *rest);

/* A config, its threshold file and a cluster file, with form feeds between them, given from memory. */
Load load_of_parts(Arena *arena, Bytes input, Options *options);

/* A sink that aborts on a control character other than a line break. */
extern const cvsconf_sink TERMINAL_SINK;

/* Writes the findings in every format, and the plan if there is one. */
void render_everything(Arena *arena, const Config *config);

#endif
