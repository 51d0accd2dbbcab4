/* The key of a cell with the config's own batches and precision. */
#include "suites/megatron/megatron.h"

static const char *first_usable(const Value *own, const Value *of_cell, const char *fallback) {
    return usable(own) && own->text[0] ? own->text : usable(of_cell) && of_cell->text[0] ? of_cell->text : fallback;
}

/* A config with a sweep need not have them in train_params; then they are its first cell's. */
const char *megatron_usual_key(const Config *config) {
    const TrainParams *own = &megatron_fields(config)->train_params;
    const TrainParams *cell = config->training->sweep->run_count ? cell_params(config->training->sweep->runs[0]) : own;
    const char *written = first_usable(own->precision, cell->precision, "BF16");
    const Precision *precision = precision_named(written);
    return sweep_key(config->arena, first_usable(own->micro_batch_size, cell->micro_batch_size, "1"),
                     first_usable(own->global_batch_size, cell->global_batch_size, "1"),
                     precision ? precision->name : written);
}
