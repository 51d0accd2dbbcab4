/* The field tables of the blocks that every training config has. */
#include "training/fields.h"

#include "base/str.h"
#include "base/suggest.h"
#include "document/schema/reader.h"
#include "training/variable_names.h"

static const Field VOLUME = {
    .type = FIELD_STRING, .about = "a mount as SOURCE:TARGET", .example = "\"/mnt/shared:/mnt/shared\""};

static const Field ARGS_FIELDS[] = {
    {FIELD(RuntimeArgs, network), FIELD_STRING, .about = "Docker's network mode", .example = "\"host\""},
    {FIELD(RuntimeArgs, ipc), FIELD_STRING, .about = "Docker's IPC mode", .example = "\"host\""},
    {FIELD(RuntimeArgs, privileged), FIELD_BOOL, FIELD_TRUTHY, .about = "whether the container is privileged"},
    {FIELD(RuntimeArgs, volumes), FIELD_LIST, FIELD_NEVER_NULL, .about = "the host folders and files to mount",
     .item = &VOLUME},
    {FIELD(RuntimeArgs, devices), FIELD_LIST, FIELD_NEVER_NULL, .about = "further host devices", .item = &STRING_ITEM},
    {FIELD(RuntimeArgs, cap_add), FIELD_LIST, FIELD_NEVER_NULL, .about = "further Linux capabilities",
     .item = &STRING_ITEM},
    {FIELD(RuntimeArgs, security_opt), FIELD_LIST, FIELD_NEVER_NULL, .about = "further security options",
     .item = &STRING_ITEM},
    {FIELD(RuntimeArgs, group_add), FIELD_LIST, FIELD_NEVER_NULL, .about = "further groups to join",
     .item = &STRING_ITEM},
    {FIELD(RuntimeArgs, ulimit), FIELD_LIST, FIELD_NEVER_NULL, .about = "further resource limits",
     .item = &STRING_ITEM},
    {FIELD(RuntimeArgs, registry), FIELD_ANY,
     .about = "the login for a private registry: an object with username, password_file and, optionally, server"},
    {FIELD(RuntimeArgs, env), FIELD_ANY, .about = "not allowed here: variables belong in container.env"},
    /* shm_size is the last row, since not every suite knows it. */
    {FIELD(RuntimeArgs, shm_size), FIELD_STRING_OR_NUMBER, .about = "the size of /dev/shm, which CVS e846de8d drops",
     .example = "\"128G\""},
};
static const Block ARGS_BLOCK = {ARGS_FIELDS, COUNT_OF(ARGS_FIELDS) - 1, sizeof(RuntimeArgs)};
static const Block ARGS_WITH_SHM_SIZE_BLOCK = BLOCK(RuntimeArgs, ARGS_FIELDS);

static bool report_later_option(Diag *diag, const Value *args, const JsonNode *member) {
    const bool sizes_memory = str_equal(member->key, "shm_size") || str_equal(member->key, "shm-size");
    if (!sizes_memory && !str_equal(member->key, "user"))
        return false;
    const Value *ipc = value_member(args, "ipc");
    const bool idle = sizes_memory && (!ipc || value_is(ipc, "host"));
    Finding *finding = diag_report(diag, &RULE_UNKNOWN_KEY, idle ? CVSCONF_NOTE : CVSCONF_WARNING,
                                   json_key_place(diag->arena, member), "CVS e846de8d would ignore \"%s\"%s",
                                   member->key, idle ? ", which does nothing beside ipc host anyway" : "");
    finding_note(finding, "CVS versions after e846de8d read %s", sizes_memory ? "shm_size" : "user");
    finding_help(finding, sizes_memory && !idle ? "set ipc to host, unless your CVS reads shm_size"
                                                : "delete it, unless your CVS reads it");
    return true;
}

static const char *const RUNTIMES[] = {"docker", NULL};

#define RUNTIME_ROWS(args_block)                                                                                       \
    {FIELD(Runtime, name), FIELD_STRING, FIELD_REQUIRED | FIELD_UNCHECKED | FIELD_LOWERED,                             \
     .about = "the container runtime", .choices = RUNTIMES},                                                           \
    {                                                                                                                  \
        FIELD(Runtime, args), FIELD_OBJECT, FIELD_NEVER_NULL | FIELD_DROPS_UNKNOWN | FIELD_UNCHECKED,                  \
            .about = "options of docker run", .block = &(args_block), .report_unknown = report_later_option            \
    }

static const Field RUNTIME_FIELDS[] = {RUNTIME_ROWS(ARGS_BLOCK)};
static const Block RUNTIME_BLOCK = BLOCK(Runtime, RUNTIME_FIELDS);
static const Field RUNTIME_WITH_SHM_SIZE_FIELDS[] = {RUNTIME_ROWS(ARGS_WITH_SHM_SIZE_BLOCK)};
static const Block RUNTIME_WITH_SHM_SIZE_BLOCK = BLOCK(Runtime, RUNTIME_WITH_SHM_SIZE_FIELDS);

static const Field ENV_FIELDS[] = {
    {FIELD(Env, MASTER_ADDR), FIELD_STRING, .about = "the address of the cluster file's first host",
     .example = "\"10.0.0.1\""},
    {FIELD(Env, NCCL_IB_HCA), FIELD_STRING, .about = "the RDMA devices that `ibv_devices` lists",
     .example = "\"bnxt_re0,bnxt_re1\""},
    {FIELD(Env, NCCL_SOCKET_IFNAME), FIELD_STRING, .about = "the interface for NCCL's start-up, from `ip -br addr`",
     .example = "\"eno1\""},
    {FIELD(Env, GLOO_SOCKET_IFNAME), FIELD_STRING, .about = "the interface for Gloo, usually the same as NCCL's",
     .example = "\"eno1\""},
    {FIELD(Env, NCCL_IB_GID_INDEX), FIELD_STRING, .about = "the index of the RoCE v2 GID, from `ibv_devinfo -v`",
     .example = "\"3\""},
    {FIELD(Env, NCCL_DEBUG), FIELD_STRING, .about = "NCCL's log level", .example = "\"WARN\""},
    {FIELD(Env, JAX_COORDINATOR_PORT), FIELD_STRING, .about = "a free port for JAX's coordinator",
     .example = "\"12346\""},
};
static const Block ENV_BLOCK = BLOCK(Env, ENV_FIELDS);

static const char *const LIFETIMES[] = {"no_launch", "per_run", "persistent", NULL};

#define CONTAINER_ROWS(runtime_block)                                                                                  \
    {FIELD(Container, lifetime), FIELD_STRING, 0, "per_run", .about = "when CVS starts and removes the container",     \
     .choices = LIFETIMES},                                                                                            \
        {FIELD(Container, name), FIELD_STRING, FIELD_REQUIRED | FIELD_NOT_EMPTY, .about = "the container's name",      \
         .example = "\"acceptance_run\""},                                                                             \
        {FIELD(Container, image), FIELD_STRING, FIELD_REQUIRED | FIELD_NOT_EMPTY, .about = "the trainer's image",      \
         .example = "\"REPOSITORY:TAG\""},                                                                             \
        {FIELD(Container, runtime),                                                                                    \
         FIELD_OBJECT,                                                                                                 \
         FIELD_REQUIRED,                                                                                               \
         .about = "the runtime and its options",                                                                       \
         .example = "{\"name\": \"docker\"}",                                                                          \
         .block = &(runtime_block)},                                                                                   \
    {                                                                                                                  \
        FIELD(Container, env), FIELD_OBJECT, FIELD_NO_COMMENTS, .about = "environment variables in the container",     \
                                                                .block = &ENV_BLOCK, .item = &STRING_ITEM,             \
                                                                .misspelling_of = variable_meant                       \
    }

static const Field CONTAINER_FIELDS[] = {CONTAINER_ROWS(RUNTIME_BLOCK)};
const Block CONTAINER_BLOCK = BLOCK(Container, CONTAINER_FIELDS);
static const Field CONTAINER_WITH_SHM_SIZE_FIELDS[] = {CONTAINER_ROWS(RUNTIME_WITH_SHM_SIZE_BLOCK)};
const Block CONTAINER_WITH_SHM_SIZE_BLOCK = BLOCK(Container, CONTAINER_WITH_SHM_SIZE_FIELDS);

static const Field STEP = {.type = FIELD_INT, .flags = FIELD_SIGNED};

static const Field LOSS_CURVE_FIELDS[] = {
    {FIELD(LossCurve, sample_every), FIELD_INT, FIELD_SIGNED, "10",
     .about = "the steps between samples of the loss; 0 or less is every step"},
    {FIELD(LossCurve, milestone_steps), FIELD_LIST, FIELD_NEVER_NULL, "100,500,1000,5000",
     .about = "further steps to sample", .item = &STEP},
    {FIELD(LossCurve, max_slope), FIELD_NUMBER, 0, "0", .about = "the steepest rise of the loss per step that passes"},
    {FIELD(LossCurve, enforce), FIELD_BOOL, 0, "true", .about = "whether a steeper slope fails the test"},
};
const Block LOSS_CURVE_BLOCK = BLOCK(LossCurve, LOSS_CURVE_FIELDS);

static const char *const TARGET_METRICS[] = {"auto", "train_loss", "eval_loss", NULL};

static const Field CONVERGENCE_FIELDS[] = {
    {FIELD(Convergence, target_metric), FIELD_STRING, 0, "auto", .about = "the loss that is to reach the target",
     .choices = TARGET_METRICS},
    {FIELD(Convergence, target_value), FIELD_NUMBER, 0, "0", .about = "the loss to reach; 0 or less is off"},
};
const Block CONVERGENCE_BLOCK = BLOCK(Convergence, CONVERGENCE_FIELDS);

static const Field SCALING_BASELINE_FIELDS[] = {
    {FIELD(ScalingBaseline, tokens_per_sec_total), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0",
     .about = "the baseline run's tokens/s over all its GPUs; 0 is off"},
    {FIELD(ScalingBaseline, num_nodes), FIELD_INT, FIELD_SIGNED, "1",
     .about = "the baseline run's node count; 0 is off"},
};
const Block SCALING_BASELINE_BLOCK = BLOCK(ScalingBaseline, SCALING_BASELINE_FIELDS);

bool baseline_is_off(const ScalingBaseline *baseline) {
    return (usable(baseline->tokens_per_sec_total) && baseline->tokens_per_sec_total->number <= 0) ||
           (usable(baseline->num_nodes) && baseline->num_nodes->integer <= 0);
}
