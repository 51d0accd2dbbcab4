/* The fields of a MaxText config. */
#ifndef CVSCONF_SUITES_MAXTEXT_FIELDS_H
#define CVSCONF_SUITES_MAXTEXT_FIELDS_H

#include "training/fields.h"
#include "training/training.h"

/* MaxText's mesh axes, in mesh order: each one's name, and its spelling in ici_*_parallelism and dcn_*_parallelism. */
#define AXIS_ROWS(ROW)                                                                                                 \
    ROW(diloco, diloco)                                                                                                \
    ROW(data, data)                                                                                                    \
    ROW(stage, pipeline)                                                                                               \
    ROW(fsdp, fsdp)                                                                                                    \
    ROW(fsdp_transpose, fsdp_transpose)                                                                                \
    ROW(context, context)                                                                                              \
    ROW(context_usp_ulysses, context_usp_ulysses)                                                                      \
    ROW(context_autoregressive, context_autoregressive)                                                                \
    ROW(tensor, tensor)                                                                                                \
    ROW(tensor_sequence, tensor_sequence)                                                                              \
    ROW(expert, expert)                                                                                                \
    ROW(autoregressive, autoregressive)

#define AXIS_ID(name, ...) AXIS_##name,
typedef enum { AXIS_ROWS(AXIS_ID) AXIS_COUNT } AxisId;

/* The keys of maxtext_config that a model's own file sets. */
#define SHAPE_ROWS(ROW)                                                                                                \
    ROW(base_emb_dim)                                                                                                  \
    ROW(base_num_query_heads)                                                                                          \
    ROW(base_num_kv_heads)                                                                                             \
    ROW(base_mlp_dim) ROW(vocab_size) ROW(base_num_decoder_layers) ROW(num_experts) ROW(base_moe_mlp_dim)

#define SHAPE_ID(key) SHAPE_##key,
typedef enum { SHAPE_ROWS(SHAPE_ID) SHAPE_COUNT } ShapeKey;

/* The keys of maxtext_config that the checks read. */
typedef struct {
    const Value *self, *base_config, *hardware, *model_name, *steps, *per_device_batch_size, *max_target_length,
        *attention, *packing, *max_segments_per_seq;
    const Value *custom_mesh_and_rule, *custom_mesh_and_rule_for_eval, *mesh_axes, *num_slices, *logical_axis_rules,
        *global_parameter_scale, *shard_exp_on_fsdp, *use_2d_fsdp_sharding, *use_batch_split_schedule;
    const Value *eval_interval, *eval_steps, *eval_start_step, *dataset_type, *compiled_trainstep_file,
        *warm_eval_input_reshard_before_run_start, *eval_cache_prefill_in_background;
    const Value *ici[AXIS_COUNT], *dcn[AXIS_COUNT], *ici_sequence_parallelism, *dcn_sequence_parallelism;
    const Value *shape[SHAPE_COUNT];
} MaxTextSettings;

typedef struct {
    const Value *self, *shared_fs, *models_dir, *log_dir, *hf_token_file, *temp_dir;
} MaxTextPaths;

typedef struct {
    const Value *self, *xla_flags, *model_id, *hf_model_id, *tokenizer_path, *maxtext_branch, *maxtext_install_cmd,
        *maxtext_root, *train_script_paths;
    MaxTextSettings maxtext_config;
} MaxTextParams;

typedef struct {
    const Value *self, *enabled, *steps, *per_device_batch_size, *max_target_length;
} MaxTextSmoke;

typedef struct {
    const Value *self, *enabled, *sweep, *steps_before_ckpt, *steps_after_resume, *checkpoint_period, *loss_tolerance,
        *max_save_seconds, *max_load_seconds, *delete_ckpt_dir;
    MaxTextSettings smoke_model_overrides;
} MaxTextResume;

typedef struct {
    Common common;
    MaxTextPaths paths;
    MaxTextParams train_params;
    MaxTextSmoke smoke;
    MaxTextResume checkpoint_resume;
    const Value *error_patterns, *sweeps, *runs;
} MaxTextFields;

extern const Field MAXTEXT_ROOT;

static inline const MaxTextFields *maxtext_fields(const Config *config) {
    return (const MaxTextFields *)config->training->common;
}

/* Rewrites a null enforce_thresholds as false, and takes out the values that CVS passes over. */
void maxtext_settle_blanks(Config *config);

typedef void SettingVisitor(const Config *config, const Value *setting, bool in_body);

/* Visits each MaxText setting that the config writes and that has no member in MaxTextSettings. */
void maxtext_visit_other_settings(const Config *config, SettingVisitor *visit);

#endif
