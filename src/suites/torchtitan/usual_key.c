/* The key of a cell with the config's own batches. */
#include "suites/torchtitan/torchtitan.h"

static const char *count_or_one(const Value *count) {
    return value_integer(count) ? count->text : "1";
}

/* Those of train_params are only labels, so they are the first cell's. Every precision trains in BF16. */
const char *titan_usual_key(const Config *config) {
    const TitanParams *cell =
        config->training->sweep->run_count ? &titan_cell(config->training->sweep->runs[0])->params : &(TitanParams){0};
    return sweep_key(config->arena, count_or_one(cell->micro_batch_size), count_or_one(cell->global_batch_size),
                     "BF16");
}
