#include "config/address.h"

#include <arpa/inet.h>

#include "base/str.h"

bool is_ip_address(const char *text) {
    struct in6_addr address;
    return inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, &address) == 1;
}

bool is_host_address(const char *text) {
    if (strchr(text, ':') || str_consists_of(text, DIGITS "."))
        return is_ip_address(text);
    return is_alphanumeric(text[0]) && str_consists_of(text, ALPHANUMERIC "._-") && !strstr(text, "..");
}

bool is_loopback(const char *address) {
    struct in6_addr parsed;
    if (strchr(address, ':'))
        return inet_pton(AF_INET6, address, &parsed) == 1 &&
               (IN6_IS_ADDR_LOOPBACK(&parsed) || IN6_IS_ADDR_UNSPECIFIED(&parsed) ||
                (IN6_IS_ADDR_V4MAPPED(&parsed) && parsed.s6_addr[12] == 127));
    return (str_starts(address, "127.") && is_ip_address(address)) || str_equal(address, "0.0.0.0") ||
           str_equal_any_case(address, "localhost") || str_starts_any_case(address, "localhost.");
}
