#include "net/address.h"

#include <stdio.h>

#include "base/text/text.h"

static bool parse_port(const char *text, int *port)
{
    if (strcmp(text, "*") == 0) {
        return true;
    }
    for (; srl_is_digit(*text) && *port <= 65535; text++) {
        *port = *port * 10 + (*text - '0');
    }
    return *text == '\0' && *port >= 1 && *port <= 65535;
}

static bool is_host(const char *host)
{
    size_t size = strlen(host);
    bool is_ipv6 = size > 2 && host[0] == '[' && host[size - 1] == ']';
    return size > 0 && srl_text_is_made_of(host, is_ipv6 ? "[]:." : "._-");
}

bool srl_address_parse(srl_span text, srl_address *address)
{
    *address = (srl_address){0};
    char copy[sizeof address->host] = "";
    if (text.size == 0 || text.size >= sizeof copy) {
        return false;
    }
    text.size -= text.data[text.size - 1] == '/';
    for (size_t i = 0; i < text.size; i++) {
        copy[i] = srl_lower(text.data[i]);
    }
    char *host = copy;
    if (srl_text_starts_nocase(copy, "http://") || srl_text_starts_nocase(copy, "https://")) {
        size_t scheme_size = strcspn(copy, ":");
        memcpy(address->scheme, copy, scheme_size);
        host += scheme_size + 3;
    }
    char *colon = strchr(host[0] == '[' ? host + strcspn(host, "]") : host, ':');
    if (colon != NULL) {
        *colon = '\0';
        if (!parse_port(colon + 1, &address->port)) {
            return false;
        }
    }
    if (strcmp(host, "*") == 0) {
        return true;
    }
    memcpy(address->host, host, strlen(host) + 1);
    return is_host(host);
}

bool srl_address_matches(const srl_address *address, const srl_address *pattern)
{
    return (pattern->scheme[0] == '\0' || strcmp(pattern->scheme, address->scheme) == 0) &&
           (pattern->host[0] == '\0' || strcmp(pattern->host, address->host) == 0) &&
           (pattern->port == 0 || pattern->port == address->port);
}

void srl_address_overlay(srl_address *address, const srl_address *parts)
{
    if (parts->scheme[0] != '\0') {
        memcpy(address->scheme, parts->scheme, sizeof address->scheme);
    }
    if (parts->host[0] != '\0') {
        memcpy(address->host, parts->host, sizeof address->host);
    }
    if (parts->port != 0) {
        address->port = parts->port;
    }
}

bool srl_address_is_secure(const srl_address *address)
{
    return strcmp(address->scheme, "https") == 0;
}

srl_address_text srl_address_show(const srl_address *address)
{
    srl_address_text shown;
    snprintf(shown.text, sizeof shown.text, "%s://%s:%d", address->scheme, address->host,
             address->port);
    return shown;
}
