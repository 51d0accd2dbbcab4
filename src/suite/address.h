/* Network addresses as text. */
#ifndef CVSCONF_SUITE_ADDRESS_H
#define CVSCONF_SUITE_ADDRESS_H

#include <stdbool.h>

bool is_ip_address(const char *text);

/* A bare host name or IP address: no port, scheme or brackets. */
bool is_host_address(const char *text);

bool is_loopback(const char *address);

#endif
