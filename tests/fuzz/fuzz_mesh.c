/* The words of the mesh command. A mesh that is accepted puts each rank where its domain has it. */
#include "commands/mesh/output.h"
#include "commands/mesh/parse.h"
#include "fuzz.h"

enum { MAX_RANKS_TO_WALK = 4096 };

static void check(Arena *arena, void *words) {
    const Domains domains = mesh_parse(arena, words);
    if (domains.world > MAX_RANKS_TO_WALK)
        return;
    for (int64_t rank = 0; rank < domains.world; rank++)
        REQUIRE(domain_member(&domains, domain_of(&domains, rank), place_in_domain(&domains, rank)) == rank);
    Text out = text_to_sink(arena, &TERMINAL_SINK);
    mesh_write_text(&domains, &out);
    mesh_write_json(&domains, &out);
    text_flush(&out);
}

void fuzz(Arena *arena, Bytes input) {
    const char *words[5];
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const Bytes part = next_part(arena, &input);
        words[i] = i < 2 || part.size > 0 ? part.bytes : NULL;
    }
    const cvsconf_status status =
        arena_try(arena, check, &(MeshWords){words[0], words[1], words[2], words[3], words[4]});
    REQUIRE(status == CVSCONF_OK || status == CVSCONF_BAD_ARGUMENT || status == CVSCONF_BAD_INPUT);
}
