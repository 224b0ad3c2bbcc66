#include "drivers/common/secret_values.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"

#define WORD_SEPARATORS " \t\r\n;,=\"'"

/*
 * The functions that find secrets blank them where there is a blanker, and say if there were any.
 */

static bool found(srl_blanker *blanker, srl_span secret)
{
    if (blanker != NULL) {
        srl_blank(blanker, secret);
    }
    return secret.size > 0;
}

static srl_span between(const char *start, const char *end)
{
    return (srl_span){start, (size_t)(end - start)};
}

/* A name such as foreign_key_checks only sounds like that of a secret. */
static bool is_switch(srl_span value)
{
    static const char *const words[] = {"0", "1", "true", "false", "on", "off", "yes", "no"};
    for (size_t i = 0; i < SRL_COUNT(words); i++) {
        if (srl_span_is_nocase(value, words[i])) {
            return true;
        }
    }
    return false;
}

/* Finds the password of user:password. Without a colon all of it is secret, as a token would be. */
static bool find_password(srl_blanker *blanker, srl_span login)
{
    const char *colon = memchr(login.data, ':', login.size);
    if (colon == NULL) {
        return found(blanker, login);
    }
    srl_span password = between(colon + 1, login.data + login.size);
    return found(blanker, password) && found(blanker, login);
}

/* An '@' after a slash is in the path, unless no port precedes the slash: a password does. */
static bool find_login(srl_blanker *blanker, const char *start, const char *end)
{
    const char *server_end = SRL_MIN(start + strcspn(start, "/?#"), end);
    const char *colon = memrchr(start, ':', (size_t)(server_end - start));
    bool has_odd_port = colon != NULL && colon + 1 + strspn(colon + 1, "0123456789]") < server_end;
    const char *at = memrchr(start, '@', (size_t)(server_end - start));
    if (at == NULL && has_odd_port) {
        at = memrchr(start, '@', (size_t)(end - start));
    }
    return at != NULL && find_password(blanker, between(start, at));
}

/* The text may list several URLs. */
static bool find_logins(srl_blanker *blanker, const char *text, bool needs_scheme)
{
    bool has_any = false;
    for (const char *start = text, *next; start != NULL; start = next != NULL ? next + 3 : NULL) {
        next = strstr(start, "://");
        if (start != text || !needs_scheme) {
            has_any |= find_login(blanker, start, next != NULL ? next : strchr(start, '\0'));
        }
    }
    return has_any;
}

/* ODBC puts a value in braces, and doubles a brace within it. */
static srl_span braced_value(const char *opening)
{
    const char *end = opening + 1;
    while (*end != '\0' && (*end != '}' || end[1] == '}')) {
        end += *end == '}' ? 2 : 1;
    }
    return between(opening + 1, end);
}

/* Finds secrets among the name=value pairs of a query or a connection string. */
static bool find_parameters(srl_blanker *blanker, const char *text, const char *separators)
{
    bool has_any = false;
    while (*text != '\0') {
        const char *end = text + strcspn(text, separators);
        const char *equals = memchr(text, '=', (size_t)(end - text));
        if (equals != NULL) {
            srl_span name = srl_span_trim(between(text, equals));
            srl_span value = equals[1] == '{' ? braced_value(equals + 1) : between(equals + 1, end);
            if (srl_span_is_listed(SRL_SECRET_NAMES, name) && !is_switch(value)) {
                has_any |= found(blanker, value);
            }
        }
        text = end + (*end != '\0');
    }
    return has_any;
}

static bool find_in_query(srl_blanker *blanker, const char *url)
{
    return find_parameters(blanker, url + strcspn(url, "?;"), "?&;");
}

static bool find_in_url(srl_blanker *blanker, const char *url, bool needs_scheme)
{
    if (srl_text_starts_nocase(url, "odbc:")) {
        bool has_login = find_logins(blanker, url, true);
        return find_parameters(blanker, url + strlen("odbc:"), ";") || has_login;
    }
    bool has_login = find_logins(blanker, url, needs_scheme);
    return find_in_query(blanker, url) || has_login;
}

static void blank_basic_login(srl_blanker *blanker, srl_span encoded)
{
    char login[1024];
    size_t size = SRL_MIN(encoded.size, sizeof login);
    memcpy(login, encoded.data, size);
    if (srl_decode_base64(login, &size)) {
        find_password(blanker, (srl_span){login, size});
    }
    explicit_bzero(login, sizeof login);
}

/* A header's token follows a scheme such as Bearer, and may be echoed without it. */
static void blank_credentials(srl_blanker *blanker, const char *value)
{
    size_t scheme_size = 0;
    while (srl_is_letter(value[scheme_size]) || value[scheme_size] == '-') {
        scheme_size++;
    }
    srl_span whole = srl_span_trim(srl_span_of(value));
    srl_span token = srl_span_trim(srl_span_of(value + scheme_size));
    if (value[scheme_size] == ' ') {
        srl_blank(blanker, token);
    }
    if (srl_text_starts_nocase(value, "Basic ")) {
        blank_basic_login(blanker, token);
    }
    srl_blank(blanker, whole);
    srl_blank_words(blanker, whole, WORD_SEPARATORS);
    if (strchr(value, ':') != NULL) {
        find_password(blanker, whole);
    }
}

static bool find_in_family(srl_blanker *blanker, const char *names, const char *name,
                           const char *value)
{
    value += strspn(value, " \t");
    bool is_secret = (srl_is_listed(names, name) && !is_switch(srl_span_of(value))) ||
                     srl_text_starts_nocase(value, "Bearer ");
    if (is_secret && blanker != NULL) {
        blank_credentials(blanker, value);
    }
    bool is_in_url = strstr(value, "://") != NULL && find_in_url(blanker, value, true);
    return is_in_url || (is_secret && value[0] != '\0');
}

static bool find(srl_blanker *blanker, const srl_option *option, const char *key, const char *value)
{
    if (option->secret_names != NULL) {
        return find_in_family(blanker, option->secret_names, key + strlen(option->key), value);
    }
    return option->is_url ? find_in_url(blanker, value + strspn(value, " \t"), false)
                          : option->is_secret && found(blanker, srl_span_of(value));
}

bool srl_option_holds_secret(const srl_option *option, const char *key, const char *value)
{
    return find(NULL, option, key, value);
}

void srl_blank_url_path(srl_blanker *blanker, const char *path)
{
    srl_blank_words(blanker, srl_span_of(path), "/?&=");
    find_in_query(blanker, path);
}

void srl_option_blank(const srl_option *option, const char *key, const char *value,
                      srl_blanker *blanker)
{
    find(blanker, option, key, value);
    const char *server = strstr(value, "://");
    if (option->is_url && server != NULL &&
        srl_text_starts_nocase(value + strspn(value, " \t"), "http")) {
        const char *path = server + 3 + strcspn(server + 3, "/?,");
        bool is_list = *path == ',' || (*path == '/' && path[1] == ',');
        srl_blank_url_path(blanker, is_list ? "" : path);
    }
}
