#include "suites/torchtitan/torchtitan.h"

const Suite TORCHTITAN_SUITE = {
    .name = "torchtitan",
    .modes = {"torchtitan_single", "torchtitan_distributed"},
    .recognition = &TORCHTITAN_RECOGNITION,
};
