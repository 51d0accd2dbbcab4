/* How large an input may be. docs/config-format.md lists these for users. */
#ifndef CVSCONF_BASE_LIMITS_H
#define CVSCONF_BASE_LIMITS_H

enum {
    LIMIT_FILE_BYTES = 16 * 1024 * 1024,
    LIMIT_NESTING = 64,
    LIMIT_STRING_BYTES = 64 * 1024,
    LIMIT_EXPANSION_BYTES = 64 * 1024 * 1024,
    LIMIT_CELLS = 100000,
    LIMIT_NODES = 100000,
    LIMIT_RANKS = 1048576,
    LIMIT_PRINTED_FINDINGS = 1000,
    LIMIT_COUNT = 2147483647
};

#endif
