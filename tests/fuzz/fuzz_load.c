/* A whole load of three files, and all that is printed about it. */
#include "fuzz.h"

void fuzz(Arena *arena, Bytes input) {
    Options options;
    Load load = load_of_parts(arena, input, &options);
    const Config *config = load_config(arena, &options, &load);
    REQUIRE(config->suite || !config->valid);
    for (size_t i = 0; i < config->findings.count; i++)
        REQUIRE(config->findings.items[i]->message[0] && config->findings.items[i]->help[0]);
    render_everything(arena, config);
}
