#include "net/curl_options.h"

#include <sys/socket.h>

static curl_socket_t on_open_socket(void *unused, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)unused;
    (void)purpose;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

void srl_curl_set_connection_options(CURL *easy, const srl_net_options *options)
{
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "libsrload/" SRLOAD_VERSION);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)options->connect_timeout_ms);
#if CURL_AT_LEAST_VERSION(7, 87, 0)

    /* A stuck name look-up must not hold up a close. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif

    /* Empty texts keep the environment's settings out. */
    curl_easy_setopt(easy, CURLOPT_PROXY, options->proxy != NULL ? options->proxy : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);

    if (options->tls_ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, options->tls_ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(easy, CURLOPT_SSLCERT, options->tls_cert_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, options->tls_key_file);
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, ""); /* OpenSSL would prompt on the terminal. */
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, (long)options->tls_verify);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, options->tls_verify ? 2L : 0L);
}
