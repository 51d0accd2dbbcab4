#include "training/jobs/shape_rules.h"

const Rule RULE_LAYER_SPLIT = {
    .name = "layer-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_NOTE | AS_WARNING,
    .summary = "layers that do not divide into the pipeline stages",
    .why = "Megatron gives each stage the same number of layers, but for a first or last stage that Primus gives a "
           "number of its own. For 405B it is a note: CVS 0.3.0 splits its 126 layers unevenly. TorchTitan "
           "splits any layers, into at most two more stages than there are layers.",
    .wrong = "\"pipeline_parallelism\": \"3\", for 80 layers",
    .right = "\"pipeline_parallelism\": \"4\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN}},
};

const Rule RULE_HEAD_SPLIT = {
    .name = "head-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "attention heads that do not divide over TP",
    .why = "Each tensor-parallel GPU takes whole attention heads and whole KV heads. A TP that is a multiple of the KV "
           "heads works from Megatron core 0.16, so there it is a warning.",
    .wrong = "\"tensor_parallelism\": \"3\", for 32 heads",
    .right = "\"tensor_parallelism\": \"4\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/transformer_config.py", WAS_RUN}},
};

const Rule RULE_SEQUENCE_LENGTH = {
    .name = "sequence-length",
    .severity = CVSCONF_ERROR,
    .summary = "a sequence that is too long, or does not divide over TP or CP",
    .why = "Sequence parallelism gives each tensor-parallel GPU an equal part of the tokens, and context parallelism "
           "gives each of its GPUs two. The script or the recipe also limits the positions: Llama 3 has 131,072. "
           "TorchTitan has no such limit, but always needs a multiple of 2 x TP x CP.",
    .wrong = "\"sequence_length\": \"8190\", \"tensor_parallelism\": \"8\"",
    .right = "\"sequence_length\": \"8192\", \"tensor_parallelism\": \"8\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/tensor_parallel/mappings.py", ONLY_READ}},
};
