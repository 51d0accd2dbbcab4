/* What resolving a Megatron-LM job and checking it have in common. */
#ifndef CVSCONF_SUITES_MEGATRON_MEGATRON_LM_H
#define CVSCONF_SUITES_MEGATRON_MEGATRON_LM_H

#include "suites/megatron/megatron.h"

/* NULL unless it is set, and the job's script reads it. */
const ScriptVariable *script_variable(const Config *config, const MegatronJob *own, ScriptVariableId id);

/* model_size as it reaches the script; NULL if that is unknown. */
const char *script_model_size(Arena *arena, const Value *size);

#endif
