/* Gives libcurl the options of a connection, which are the same for a request and a stream. */
#ifndef SRL_CURL_OPTIONS_H
#define SRL_CURL_OPTIONS_H

#include <curl/curl.h>

#include "net/http.h"

void srl_curl_set_connection_options(CURL *easy, const srl_net_options *options);

#endif
