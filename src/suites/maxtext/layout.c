#include "suites/maxtext/layout.h"

#include "base/number.h"

static bool is_valid_size(const Value *size) {
    return size->state == VALUE_ABSENT || (usable(size) && (size->integer >= 1 || size->integer == FILL));
}

static bool is_set(const Value *value) {
    return value->state != VALUE_ABSENT;
}

static bool is_other_than(const Value *value, double number) {
    return is_set(value) && (!usable(value) || value->number != number);
}

static const Value *why_no_mesh(const Training *training) {
    if (training->self->state == VALUE_FAULTY)
        return training->self;
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (!is_valid_size(training->ici[axis]) || !is_valid_size(training->dcn[axis]))
            return is_valid_size(training->ici[axis]) ? training->dcn[axis] : training->ici[axis];
    }
    if (is_other_than(training->ici_sequence_parallelism, 1))
        return training->ici_sequence_parallelism;
    if (is_other_than(training->dcn_sequence_parallelism, 1))
        return training->dcn_sequence_parallelism;
    if (is_other_than(training->num_slices, FILL))
        return training->num_slices;
    if (is_set(training->mesh_axes))
        return training->mesh_axes;
    const Value *preset = training->custom_mesh_and_rule;
    return preset->state == VALUE_FAULTY || !preset_named(preset->text) ? preset : NULL;
}

static SizeList size_list(const Preset *preset, const Value *const *values, size_t filled_by_default) {
    SizeList list = {.product = 1};
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (!preset_has_axis(preset, axis))
            continue;
        const int64_t size = list.sizes[axis] = usable(values[axis])        ? values[axis]->integer
                                                : axis == filled_by_default ? FILL
                                                                            : 1;
        if (size != FILL)
            list.product = saturating_product(list.product, size);
        else if (list.fills++ < COUNT_OF(list.filled))
            list.filled[list.fills - 1] = axis;
    }
    return list;
}

static const Value *why_no_weights(const Training *training, const Layout *layout) {
    const Value *const switches[] = {training->shard_exp_on_fsdp, training->use_2d_fsdp_sharding,
                                     training->use_batch_split_schedule};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (is_set(switches[i]) && !is_off(switches[i]))
            return switches[i];
    }
    if (is_set(training->logical_axis_rules))
        return training->logical_axis_rules;
    if (is_other_than(training->global_parameter_scale, 1))
        return training->global_parameter_scale;
    const size_t axis = AXIS_context_autoregressive;
    const int64_t inside = layout->ici.sizes[axis];
    if (inside > 1 || (inside == FILL && layout->ici.product < layout->gpus_per_node))
        return training->ici[axis];
    if (layout->dcn.sizes[axis] > 1 || layout->dcn.sizes[axis] == FILL)
        return training->dcn[axis];
    const MaxTextModel *model = maxtext_model_named(value_string(training->model_name));
    return model && model->weights != WEIGHTS_UNKNOWN ? NULL : training->model_name;
}

Layout layout_of(const Training *training, int64_t gpus_per_node) {
    Layout layout = {.gpus_per_node = gpus_per_node, .unknown = why_no_mesh(training)};
    if (layout.unknown || !gpus_per_node)
        return layout;
    layout.preset = preset_named(training->custom_mesh_and_rule->text);
    layout.ici = size_list(layout.preset, training->ici, AXIS_fsdp);
    layout.dcn = size_list(layout.preset, training->dcn, AXIS_data);
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        layout.spans_nodes |= value_integer(training->dcn[axis]) > 1;
    layout.unknown = why_no_weights(training, &layout);
    layout.model = layout.unknown ? NULL : maxtext_model_named(training->model_name->text);
    return layout;
}

bool sizes_make(const SizeList *list, int64_t total) {
    return list->fills == 0 ? list->product == total : list->fills == 1 && total % list->product == 0;
}

int64_t size_in(const SizeList *list, size_t axis, int64_t total) {
    return list->sizes[axis] == FILL ? total / list->product : list->sizes[axis];
}

bool layout_sizes(const Layout *layout, int64_t nodes, int64_t sizes[AXIS_COUNT]) {
    /* On one node MaxText never reads the DCN list, so two -1 in it do no harm. */
    if (!layout->preset || !sizes_make(&layout->ici, layout->gpus_per_node) ||
        !(nodes == 1 ? layout->dcn.product == 1 : sizes_make(&layout->dcn, nodes)))
        return false;
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        sizes[axis] =
            saturating_product(size_in(&layout->ici, axis, layout->gpus_per_node), size_in(&layout->dcn, axis, nodes));
    return true;
}

static size_t layout_weights(const Layout *layout, Weight weights[MAX_WEIGHTS]) {
    return layout->model ? model_weights(layout->model, layout->preset, weights) : 0;
}

static Remainder remainder_among(const Weight *weights, size_t count, const int64_t *sizes) {
    for (const Weight *weight = weights; weight < weights + count; weight++) {
        for (size_t i = 0; i < weight->spec.rank; i++) {
            const int64_t ways = sharding_ways(&weight->spec.of[i], sizes);
            if (weight->shape[i] % ways != 0)
                return (Remainder){*weight, i, ways};
        }
    }
    return (Remainder){0};
}

Remainder first_remainder(const Layout *layout, const int64_t *sizes) {
    Weight weights[MAX_WEIGHTS];
    const size_t count = layout_weights(layout, weights);
    return remainder_among(weights, count, sizes);
}

/* Which axes a dimension takes does not depend on their sizes, so the axis that grows with the nodes can grow by any
 * common divisor of the shards that it cuts. */
NodeRange layout_node_range(const Layout *layout) {
    int64_t sizes[AXIS_COUNT];
    Weight weights[MAX_WEIGHTS];
    const size_t count = layout_weights(layout, weights);
    if (!layout_sizes(layout, layout->dcn.product, sizes) || remainder_among(weights, count, sizes).ways)
        return (NodeRange){0};
    NodeRange range = {layout->dcn.product, layout->dcn.fills != 1, layout->spans_nodes};
    if (range.room)
        return range;
    for (const Weight *weight = weights; weight < weights + count; weight++) {
        for (size_t i = 0; i < weight->spec.rank; i++) {
            if (sharding_uses(&weight->spec.of[i], layout->dcn.filled[0]))
                range.room =
                    greatest_common_divisor(range.room, weight->shape[i] / sharding_ways(&weight->spec.of[i], sizes));
        }
    }
    return range;
}

bool node_range_has(NodeRange range, int64_t nodes) {
    return range.least && !(nodes == 1 && range.not_on_one) && nodes % range.least == 0 &&
           range.room % (nodes / range.least) == 0;
}

bool eval_is_on(const Training *training) {
    return value_integer(training->eval_interval) > 0;
}

bool eval_reshard(const Training *training, const Layout *layout, const int64_t *sizes, PartitionSpec *from,
                  PartitionSpec *to) {
    static const Logical batch[] = {BATCH, LENGTH};
    const Value *named = training->custom_mesh_and_rule_for_eval;
    const Preset *rules = named->text[0]                         ? preset_named(named->text)
                          : is_set(training->logical_axis_rules) ? NULL
                                                                 : layout->preset;
    if (!is_on(training->warm_eval_input_reshard_before_run_start) || !eval_is_on(training) || !rules)
        return false;
    *from = (PartitionSpec){.rank = COUNT_OF(batch)};
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        from->of[0].axes[from->of[0].count++] = (uint8_t)axis;
    *from = spec_on_mesh(*from, sizes);
    *to = spec_on_mesh(spec_by_rules(rules, batch, COUNT_OF(batch)), sizes);
    return true;
}
