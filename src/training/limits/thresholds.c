#include "training/limits/thresholds.h"

#include "base/number.h"
#include "base/str.h"
#include "config/document.h"
#include "training/limits/origins.h"
#include "training/training.h"

cvsconf_severity threshold_severity(const Config *config) {
    return error_if(is_on(config->training->common->enforce_thresholds));
}

const Metric *metric_named(const MetricSet *set, const char *name) {
    for (size_t i = 0; i < set->count; i++) {
        if (str_equal(set->metrics[i].name, name))
            return &set->metrics[i];
    }
    return NULL;
}

const Spec *spec_for(const ThresholdCell *limits, const Metric *metric) {
    for (size_t i = 0; limits && i < limits->count; i++) {
        if (limits->specs[i].metric == metric)
            return &limits->specs[i];
    }
    return NULL;
}

const char *spec_text(Arena *arena, const Spec *spec) {
    const char *value = number_text(arena, spec->value);
    switch (spec->kind) {
    case KIND_MIN:
        return arena_format(arena, ">= %s", value);
    case KIND_MAX:
        return arena_format(arena, "<= %s", value);
    case KIND_WITHIN:
        return arena_format(arena, "%s +- %s%%", value, number_text(arena, spec->tolerance_pct));
    case KIND_MIN_RATIO:
        return arena_format(arena, ">= %s x %s", value,
                            spec->reference ? spec->reference->name + strlen(METRIC_PREFIX)
                                            : number_text(arena, spec->reference_number));
    default:
        return "info";
    }
}

static void find_changeme(Diag *diag, const JsonNode *container) {
    JSON_EACH (node, container) {
        if (json_is_comment(node))
            continue;
        if (node->child)
            find_changeme(diag, node);
        else if (holds_changeme(node->text))
            report_changeme(diag, node, node->key ? field_named(&SPEC_FIELD, node->key) : NULL);
    }
}

void thresholds_load(Config *config) {
    Thresholds *thresholds = config->training->thresholds;
    threshold_file_open(config);
    if (config->sources[SOURCE_THRESHOLDS])
        thresholds->root = document_parse(config->diag, config->sources[SOURCE_THRESHOLDS]);
    if (!thresholds->root)
        return;
    find_changeme(config->diag, thresholds->root);
    thresholds->cells = arena_array(config->arena, thresholds->root->count, sizeof(ThresholdCell));
    JSON_EACH (node, thresholds->root) {
        thresholds->has_illegible_key |= node->faulty_key;
        if (!json_is_comment(node))
            thresholds->cells[thresholds->count++].node = node;
    }
    origins_index(config->arena, thresholds);
    for (size_t i = 0; i < thresholds->count; i++)
        threshold_cell_read(config, &thresholds->cells[i]);
    thresholds_match(config);
}
