/* Defines what the linker's --wrap=NAME sends calls to, and declares real_NAME() for the function itself. */
#ifndef CVSCONF_TESTS_WRAP_H
#define CVSCONF_TESTS_WRAP_H

#define WRAP(type, name, ...)                                                                                          \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                            \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                            \
    type wrap_##name(__VA_ARGS__)

#endif
