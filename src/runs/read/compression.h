/* Telling a compressed log by its name or its first bytes. cvsconf unpacks none. */
#ifndef CVSCONF_RUNS_READ_COMPRESSION_H
#define CVSCONF_RUNS_READ_COMPRESSION_H

#include "base/arena.h"

enum { LONGEST_MAGIC = 5 };

/* The program that unpacks a file which starts with the string `head`; NULL if it is not compressed. */
const char *unpacker_for(const char *head);

/* The name without the ending of a compressed file; the name itself if it has none. */
const char *name_when_unpacked(Arena *arena, const char *name);

/* A clause on a compressed file that is named after `path`; NULL if there is none. */
const char *compressed_log_hint(Arena *arena, const char *path);

#endif
