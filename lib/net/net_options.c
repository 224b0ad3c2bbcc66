#include "base/alloc.h"
#include "net/routes.h"

#define OPTION(member, type) SRL_OPTION(srl_net_options, member, type)

static const srl_option options[] = {
    {OPTION(url, TEXT), .list = SRL_LIST_OF_WORDS, .is_required = true, .is_url = true,
     .help = "One or more addresses, comma-separated: `fe1:8030`, `https://fe2:8443`. A bare "
             "host has its store's usual port. The sink stays with one until it fails. Some "
             "[destinations](destinations.md) take a whole URL."},
    {OPTION(user, TEXT),
     .help = "The account, which needs [the privilege to insert](network.md#the-account)."},
    {OPTION(password, TEXT), .is_secret = true, .unset = "empty",
     .help = "Appears in no message, event or file."},
    {OPTION(connect_timeout_ms, INTEGER), .fallback = "10000", .min = 1, .max = INT32_MAX,
     .help = "For each connection. A request other than a load may take twice this."},
    {OPTION(redirect_map, TEXT), .list = SRL_LIST_OF_WORDS, .needs_support = true, .is_url = true,
     .help = "For [nodes or shards](network.md) that the server names by an address you cannot "
             "reach: comma-separated `from=to` "
             "pairs of `[scheme://]host[:port]`. The first match applies. A part that is `*` or "
             "left out matches anything in `from`, and is kept in `to`. A bare `*` does not match "
             "a redirect to the leader."},
    {OPTION(redirect_hosts, TEXT), .list = SRL_LIST_OF_WORDS, .needs_support = true, .is_url = true,
     .unset = "any",
     .help = "Who besides `url` may receive the credentials: comma-separated `host[:port]`, "
             "matched after `redirect_map`."},
    {OPTION(allow_insecure_redirect, BOOL), .needs_support = true, .fallback = "false",
     .help = "Whether HTTPS may [hand over to HTTP](network.md#tls)."},
    {OPTION(proxy, TEXT), .needs_support = true, .is_url = true,
     .help = "A proxy's URL. The environment's proxy settings are not used."},
    {OPTION(tls_ca_file, TEXT), .unset = "the system's", .help = "Trusted certificates, as PEM."},
    {OPTION(tls_cert_file, TEXT), .help = "A client certificate, as PEM."},
    {OPTION(tls_key_file, TEXT), .help = "Its key."},
    {OPTION(tls_verify, BOOL), .fallback = "true",
     .help = "Check the server's certificate and name."},
};

const srl_option_table srl_net_option_table = {"Connection", options, SRL_COUNT(options)};

bool srl_net_wants_tls(const srload_config *config)
{
    srl_setting setting;
    return srl_config_next(config, "tls_", &(size_t){0}, &setting);
}
