/* The checks of what happens after loading that every suite shares. A value gets one finding from them all. */
#ifndef CVSCONF_CONTAINER_CONTAINER_H
#define CVSCONF_CONTAINER_CONTAINER_H

#include "config/config.h"

/* container.c: shell text and grammar of the name, the image, the volumes, the devices and the variables. It comes
 * before any question about mounts. */
void check_container(Config *config);

/* image.c */
void check_image(Config *config, Value *image, const char *text);

/* volume_grammar.c */
void check_volumes(Config *config);

/* nccl.c */
void check_network_variables(Config *config);

/* The value of NCCL_SOCKET_IFNAME or NCCL_IB_HCA. */
typedef struct {
    bool excludes, exact;
    char **names; /* an HCA's may end in :port */
    size_t count;
} DeviceList;

DeviceList device_list(Arena *arena, const char *text);

/* container.c: a folder that both the host and the container write to or read. */
void check_mounted(Config *config, Value *folder);

/* host.c: with the option, the token file and the named devices on this machine. */
void check_host(Config *config, Value *token_file, cvsconf_severity token_severity);

/* docker.c: the command with which CVS starts the container, quoted for a shell. `gap` parts its groups of words. */
const char *container_command(Arena *arena, const Config *config, const char *gap);

#endif
