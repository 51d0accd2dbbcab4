/* Network addresses as text. */
#ifndef CVSCONF_CONFIG_ADDRESS_H
#define CVSCONF_CONFIG_ADDRESS_H

#include <stdbool.h>

bool is_ip_address(const char *text);

/* A bare host name or IP address: no port, scheme or brackets. */
bool is_host_address(const char *text);

/* Whether connecting to it leads to the machine itself, as it does for 0.0.0.0 too. */
bool is_loopback(const char *address);

#endif
