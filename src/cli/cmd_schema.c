#include "cli.h"

static int run(Call *call) {
    return conclude(call, cvsconf_write_schema(call->context, call->operands[0], &call->out));
}

const Command SCHEMA_COMMAND = {
    .name = "schema",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .completion = A_SCHEMA,
    .summary = "print a JSON Schema for an editor",
    .description =
        "Prints JSON Schema 2020-12, with descriptions and defaults, for one kind of file. NAME is " SCHEMA_NAMES
        ". A schema checks keys and types; validate checks the rest.",
    .examples = "cvsconf schema megatron > megatron.schema.json",
    .run = run,
};
