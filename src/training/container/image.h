/* The name of the container's image, and what it says of the GPU and the suite. */
#ifndef CVSCONF_TRAINING_CONTAINER_IMAGE_H
#define CVSCONF_TRAINING_CONTAINER_IMAGE_H

#include "training/training.h"

#define GFX942 "gfx942"
#define GFX950 "gfx950"

/* The architecture of the config's GPU, such as GFX942; "" if it is unknown. */
const char *gpu_architecture(const Config *config);

/* An image's name without its tag and digest. */
const char *image_repository(Arena *arena, const char *image);

/* Whether AMD makes the image for another suite than `suite`. */
bool is_image_of_other_suite(Arena *arena, const char *image, const Suite *suite);

extern const Check CHECK_IMAGE, CHECK_IMAGE_PURPOSE;

#endif
