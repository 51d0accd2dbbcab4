#include "base/attributes.h"

#include <errno.h>
#include <sys/xattr.h>

#include "base/str.h"

#define ACL_NAME "system.posix_acl_access"

static bool read_value(Arena *arena, const char *path, Attribute *attribute) {
    const ssize_t room = getxattr(path, attribute->name, NULL, 0);
    if (room < 0)
        return false;
    char *bytes = arena_alloc(arena, (size_t)room + 1);
    const ssize_t size = getxattr(path, attribute->name, bytes, (size_t)room + 1);
    attribute->value = (Bytes){bytes, (size_t)size};
    return size >= 0;
}

/* The kernel derives these from the file's bytes. */
static bool is_checksum(const char *name) {
    return str_equal(name, "security.ima") || str_equal(name, "security.evm");
}

bool attributes_read(Arena *arena, const char *path, Attributes *attributes) {
    const ssize_t room = listxattr(path, NULL, 0);
    if (room <= 0)
        return room == 0 || errno == ENOTSUP || errno == ENOSYS;
    char *names = arena_alloc(arena, (size_t)room);
    const ssize_t size = listxattr(path, names, (size_t)room);
    for (const char *name = names; name - names < size; name += strlen(name) + 1) {
        Attribute attribute = {.name = name};
        if (is_checksum(name))
            continue;
        if (!read_value(arena, path, &attribute))
            return false;
        ARENA_PUSH(arena, attributes->items, attributes->count, attribute);
    }
    return size >= 0;
}

/* A security label is for the system's policy to give, which may let no user set it. */
static bool write_one(int fd, const Attribute *attribute) {
    return fsetxattr(fd, attribute->name, attribute->value.bytes, attribute->value.size, 0) == 0 ||
           (str_starts(attribute->name, "security.") && (errno == EPERM || errno == EACCES || errno == ENOTSUP));
}

bool attributes_write(int fd, const Attributes *attributes) {
    const Attribute *acl = NULL;
    for (size_t i = 0; i < attributes->count; i++) {
        if (str_equal(attributes->items[i].name, ACL_NAME))
            acl = &attributes->items[i];
        else if (!write_one(fd, &attributes->items[i]))
            return false;
    }
    /* The ACL comes last, since it may take away the right to set the others. */
    if (acl)
        return write_one(fd, acl);
    /* An ACL inherited from the folder would let in users whom the old file kept out. */
    if (fgetxattr(fd, ACL_NAME, NULL, 0) >= 0)
        return fremovexattr(fd, ACL_NAME) == 0;
    return errno == ENODATA || errno == ENOTSUP || errno == ENOSYS;
}
