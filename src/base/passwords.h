/* Keeping passwords out of what is printed. */
#ifndef CVSCONF_BASE_PASSWORDS_H
#define CVSCONF_BASE_PASSWORDS_H

#include "base/text.h"

bool is_password_key(const char *key);

/* A text of the same length, with asterisks for the value of each key that names a password; `text` itself if it has
 * none. It goes by the words alone, so it works on broken JSON too. */
Bytes hide_passwords(Arena *arena, Bytes text);

#endif
