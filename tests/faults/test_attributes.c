/* Which refusals of the extended-attribute calls stop a write. */
#include <errno.h>
#include <sys/types.h>

#include "base/attributes.h"
#include "support/support.h"
#include "wrap.h"

static int refusal;
static bool finds_no_acl;

static int refuse(void) {
    errno = refusal;
    return -1;
}

WRAP(ssize_t, listxattr, const char *path, char *names, size_t size) {
    return refusal ? refuse() : real_listxattr(path, names, size);
}

WRAP(ssize_t, fgetxattr, int fd, const char *name, void *value, size_t size) {
    errno = ENODATA;
    if (finds_no_acl)
        return -1;
    return refusal ? refuse() : real_fgetxattr(fd, name, value, size);
}

WRAP(int, fsetxattr, int fd, const char *name, const void *value, size_t size, int flags) {
    return refusal ? refuse() : real_fsetxattr(fd, name, value, size, flags);
}

static bool writes(const char *name) {
    Attribute attribute = {name, bytes_of("x")};
    return attributes_write(-1, &(Attributes){&attribute, 1});
}

TEST(only_missing_support_and_a_refused_security_label_are_no_failure) {
    static const int CODES[] = {ENOTSUP, ENOSYS, EPERM, EACCES, EIO};
    for (size_t i = 0; i < COUNT_OF(CODES); i++) {
        refusal = CODES[i];
        const bool unsupported = refusal == ENOTSUP || refusal == ENOSYS;
        assert_int_equal(attributes_read(arena, "file", &(Attributes){0}), unsupported);
        assert_int_equal(attributes_write(-1, &(Attributes){0}), unsupported);
        finds_no_acl = true;
        assert_false(writes("user.owner"));
        assert_false(writes("system.posix_acl_access"));
        assert_int_equal(writes("security.selinux"), refusal != ENOSYS && refusal != EIO);
        finds_no_acl = false;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(only_missing_support_and_a_refused_security_label_are_no_failure)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
