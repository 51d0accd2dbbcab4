/* The fields of a MaxText config. */
#ifndef CVSCONF_SUITES_MAXTEXT_FIELDS_H
#define CVSCONF_SUITES_MAXTEXT_FIELDS_H

#include "suites/maxtext/weights.h"
#include "training/fields.h"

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
} Training;

typedef struct {
    const Value *self, *shared_fs, *models_dir, *log_dir, *hf_token_file, *temp_dir;
} MaxTextPaths;

typedef struct {
    const Value *self, *xla_flags, *model_id, *hf_model_id, *tokenizer_path, *maxtext_branch, *maxtext_install_cmd,
        *maxtext_root, *train_script_paths;
    Training maxtext_config;
} MaxTextParams;

typedef struct {
    const Value *self, *enabled, *steps, *per_device_batch_size, *max_target_length;
} MaxTextSmoke;

typedef struct {
    const Value *self, *enabled, *sweep, *steps_before_ckpt, *steps_after_resume, *checkpoint_period, *loss_tolerance,
        *max_save_seconds, *max_load_seconds, *delete_ckpt_dir;
    Training smoke_model_overrides;
} Resume;

typedef struct {
    Common common;
    MaxTextPaths paths;
    MaxTextParams train_params;
    MaxTextSmoke smoke;
    Resume checkpoint_resume;
    const Value *error_patterns, *sweeps, *runs;
} MaxTextFields;

extern const Field MAXTEXT_ROOT;

#endif
