/* NCCL_ALGO and NCCL_PROTO: [^]word,...[;collective:[^]word,...]... */
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "training/container/container.h"

const Rule RULE_NCCL_TUNING = {
    .name = "nccl-tuning",
    .severity = CVSCONF_WARNING,
    .summary = "an algorithm or protocol list that may leave a collective with none",
    .why = "NCCL_ALGO and NCCL_PROTO are comma lists in any letter case, and a leading ^ excludes. A later "
           ";COLLECTIVE:list sets one collective. Some collectives, such as a broadcast, have only the Ring algorithm, "
           "so the list for all of them must keep it.",
    .wrong = "\"NCCL_ALGO\": \"Tree\"",
    .right = "\"NCCL_ALGO\": \"Ring,Tree\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/graph/tuning.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/init.cc", ONLY_READ}},
};

static const char *const ALGORITHMS[] = {"Ring", "Tree",     "CollNetDirect", "CollNetChain",
                                         "NVLS", "NVLSTree", "PAT",           NULL};
static const char *const PROTOCOLS[] = {"Simple", "LL", "LL128", NULL};
static const char *const COLLECTIVES[] = {"AllGather", "AllReduce",     "AllToAllPivot", "Broadcast",
                                          "Reduce",    "ReduceScatter", "SendRecv",      NULL};

/* The known spelling of `word`; NULL, with a finding, if there is none. */
static const char *known_word(const Config *config, const Value *variable, const char *word, const char *const *words) {
    Arena *arena = config->arena;
    const char *known = str_find_any_case(word, words);
    if (!known)
        finding_suggest(config_report_exclusive(config, &RULE_NCCL_TUNING, CVSCONF_WARNING, variable,
                                                "RCCL does not know %s in %s; it would ignore the word or stop",
                                                quoted(arena, word), variable->key),
                        suggest(word, words), str_concat(arena, "use ", word_list(arena, words, "or"), ""));
    return known;
}

/* Returns whether the list is valid. `needed` is a word that it must leave in use, or NULL. */
static bool check_list(const Config *config, const Value *variable, char *list, const char *const *words,
                       const char *needed) {
    const bool excludes = list[0] == '^';
    bool named = false;
    list += excludes;
    for (const char *word; (word = str_split(&list, ','));) {
        if (word[0] && !known_word(config, variable, word, words))
            return false;
        named |= needed && str_equal_any_case(word, needed);
    }
    if (!needed || named != excludes)
        return true;
    finding_help(config_report_exclusive(config, &RULE_NCCL_TUNING, CVSCONF_WARNING, variable,
                                         "%s leaves out %s, the only algorithm of some collectives; the job may stop",
                                         variable->key, needed),
                 "allow %s too, or delete the variable", needed);
    return false;
}

static void check_lists(const Config *config, const Value *variable, const char *text, const char *const *words,
                        const char *needed) {
    bool valid = true;
    for (char *rest = arena_string(config->arena, text), *list; valid && (list = str_split(&rest, ';'));) {
        if (strchr(list, ':'))
            valid = known_word(config, variable, str_split(&list, ':'), COLLECTIVES) &&
                    check_list(config, variable, list, words, NULL);
        else if (list[0])
            valid = check_list(config, variable, list, words, needed);
    }
}

void check_nccl_algorithms(const Config *config, const Value *variable, const char *text) {
    check_lists(config, variable, text, ALGORITHMS, "Ring");
}

void check_nccl_protocols(const Config *config, const Value *variable, const char *text) {
    check_lists(config, variable, text, PROTOCOLS, NULL);
}
