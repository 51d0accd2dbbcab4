/* What RCCL, the GPU's driver and torchrun print when a run is broken, whatever the trainer. */
#ifndef CVSCONF_RESULTS_ERROR_TEXTS_H
#define CVSCONF_RESULTS_ERROR_TEXTS_H

/* They end with NULL. */
extern const char *const TORCH_ERROR_TEXTS[];

#endif
