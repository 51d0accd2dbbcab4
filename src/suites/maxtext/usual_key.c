/* The key of a cell with the config's own batch, precision and sequence length. */
#include "base/limits.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"

static long long first_count(const Value *own, int64_t of_cell) {
    if (given(own) && own->number >= 1 && own->number <= LIMIT_COUNT)
        return (long long)own->number;
    return of_cell;
}

/* A key can only say BF16 or FP8; without the part, another quantization stays as it is. */
static const char *precision_part(const Value *quantization) {
    const char *text = value_string(quantization);
    if (!text || !text[0])
        return ",PRECISION=BF16";
    return str_equal(text, "fp8") || str_equal(text, "nanoo_fp8") ? ",PRECISION=FP8" : "";
}

/* What maxtext_config leaves out is the first cell's. */
const char *maxtext_usual_key(const Config *config) {
    const Training *own = &maxtext_fields(config)->train_params.maxtext_config;
    const Job *cell = config->training->sweep->run_count ? config->training->jobs : NULL;
    const Value *quantization = value_member(own->self, "quantization");
    const long long batch = first_count(own->per_device_batch_size, cell ? cell->micro_batch : 0);
    const long long length = first_count(own->max_target_length, cell ? cell->sequence : 0);
    return arena_format(config->arena, "BS=%lld%s%s", batch ? batch : 1,
                        precision_part(given(quantization) || !cell ? quantization : cell->from.precision),
                        length ? arena_format(config->arena, ",SL=%lld", length) : "");
}
