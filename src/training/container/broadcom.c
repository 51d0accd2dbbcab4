#include "training/container/broadcom.h"

#include "base/str.h"

const Rule RULE_BROADCOM_SETUP = {
    .name = "broadcom-setup",
    .severity = CVSCONF_WARNING,
    .summary = "a network card other than CVS expects",
    .why = "For distributed Megatron-LM on MI300X and MI325X, CVS installs Broadcom's RDMA library from a volume and "
           "then looks for a bnxt or rocep device. On MI355X it expects another card. nic_type in container.env "
           "changes its mind. For TorchTitan, train_params.nic_type decides whatever the GPU, and with another card "
           "than Broadcom's the library is never put in place.",
    .wrong = "\"NCCL_IB_HCA\": \"mlx5_0,mlx5_1\"",
    .right = "\"NCCL_IB_HCA\": \"mlx5_0,mlx5_1\", \"nic_type\": \"cx7\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"ROCm/cvs", "b748b293", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

bool is_broadcom(const char *nic_type) {
    return str_contains_any_case(nic_type, "thor") || str_contains_any_case(nic_type, "broadcom");
}
