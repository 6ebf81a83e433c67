#include "viewer/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/library.h"
#include "base/memory.h"
#include "viewer/page.h"

#define HTTP_FUNCTIONS(X)                                                                          \
    X(MHD_start_daemon)                                                                            \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)

enum { TOKEN_BYTES = 16, TOKEN_LENGTH = 2 * TOKEN_BYTES, LARGEST_REQUEST = 1 << 20 };
enum { MOST_CONNECTIONS = 128, IDLE_SECONDS = 120, STACK_BYTES = 8 << 20 };

typedef struct {
    HTTP_FUNCTIONS(MV_FUNCTION_POINTER)
    mv_session *session;
    char token[TOKEN_LENGTH + 1], entrance_token[TOKEN_LENGTH + 1];
    atomic_bool is_entrance_used;
} server;

#define MV_FUNCTION_TABLE server

typedef struct {
    char *bytes;
    size_t size, capacity;
} request_body;

typedef struct {
    unsigned status;
    const char *type, *bytes;
    size_t size;
    const char *location; /* or NULL */
} response;

static response refusal(unsigned status, const char *text) {
    return (response){status, "text/plain", text, strlen(text), NULL};
}

static enum MHD_Result respond(const server *http, struct MHD_Connection *connection,
                               response what) {
    const char *const headers[][2] = {
        {"Content-Type", what.type},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
         "img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
        {"Location", what.location}};
    struct MHD_Response *made =
        http->MHD_create_response_from_buffer(what.size, (void *)what.bytes, MHD_RESPMEM_MUST_COPY);
    if (!made)
        return MHD_NO;
    bool ok = true;
    for (size_t i = 0; i < MV_COUNT(headers); i++)
        ok = ok &&
             (!headers[i][1] || http->MHD_add_response_header(made, headers[i][0], headers[i][1]));
    ok = ok && http->MHD_queue_response(connection, what.status, made);
    http->MHD_destroy_response(made);
    return ok ? MHD_YES : MHD_NO;
}

/* Any port passes, since a tunnel may have another at its near end. */
static bool is_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < MV_COUNT(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *rest = host + strlen(names[i]);
        return !*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")]);
    }
    return false;
}

static bool is_from_page(const server *http, struct MHD_Connection *connection) {
    const char *host = http->MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = http->MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    return is_loopback(host) &&
           (!origin || (strncmp(origin, "http://", 7) == 0 && strcasecmp(origin + 7, host) == 0));
}

/* What follows "/TOKEN/" in a path, or NULL. The time taken does not tell how much was right. */
static const char *after_token(const char *path, const char *token) {
    if (strlen(path) < TOKEN_LENGTH + 2 || path[0] != '/' || path[TOKEN_LENGTH + 1] != '/')
        return NULL;
    int difference = 0;
    for (int i = 0; i < TOKEN_LENGTH; i++)
        difference |= path[i + 1] ^ token[i];
    return difference ? NULL : path + TOKEN_LENGTH + 2;
}

static response response_to_get(const char *name) {
    mv_page_file file;
    return mv_find_page_file(name, &file)
               ? (response){MHD_HTTP_OK, file.type, file.text, strlen(file.text), NULL}
               : refusal(MHD_HTTP_NOT_FOUND, "There is no such page.\n");
}

/* This is called for a request's headers, for each part of its body, and at its end. */
static enum MHD_Result receive_post(const server *http, struct MHD_Connection *connection,
                                    const char *action, mv_bytes part, void **state) {
    mv_error error;
    request_body *body = *state;
    if (!body)
        return (*state = mv_alloc(1, sizeof *body, &error)) ? MHD_YES : MHD_NO;
    if (part.size > LARGEST_REQUEST - body->size ||
        !mv_reserve((void *)&body->bytes, &body->capacity, body->size + part.size + 1, 1, &error))
        return MHD_NO;
    if (part.size) {
        memcpy(body->bytes + body->size, part.bytes, part.size);
        body->size += part.size;
        return MHD_YES;
    }
    body->bytes[body->size] = '\0';
    mv_reply reply = mv_session_answer(http->session, action, body->bytes, body->size);
    response what = {MHD_HTTP_OK, "application/octet-stream", reply.bytes, reply.size, NULL};
    enum MHD_Result result = reply.bytes ? respond(http, connection, what) : MHD_NO;
    free(reply.bytes);
    return result;
}

static enum MHD_Result receive(void *user, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *bytes,
                               size_t *size, void **state) {
    (void)version;
    server *http = user;
    const char *name = after_token(path, http->token);
    bool is_trusted = is_from_page(http, connection);
    if (is_trusted && after_token(path, http->entrance_token) &&
        !atomic_exchange(&http->is_entrance_used, true)) {
        char location[TOKEN_LENGTH + 3];
        snprintf(location, sizeof location, "/%s/", http->token);
        return respond(http, connection,
                       (response){MHD_HTTP_SEE_OTHER, "text/plain", "", 0, location});
    }
    if (!is_trusted || !name)
        return respond(http, connection,
                       refusal(MHD_HTTP_FORBIDDEN, "Open the address that mvrender printed.\n"));
    if (strcmp(method, "POST") != 0)
        return respond(http, connection, response_to_get(name));
    mv_bytes part = {(const uint8_t *)bytes, *size};
    *size = 0;
    return receive_post(http, connection, name, part, state);
}

static void finish(void *user, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason) {
    (void)user, (void)connection, (void)reason;
    request_body *body = *state;
    if (body)
        free(body->bytes);
    free(body);
    *state = NULL;
}

static bool make_token(char token[TOKEN_LENGTH + 1], mv_error *error) {
    uint8_t bytes[TOKEN_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return mv_fail_machine(error, "the system gives no random numbers");
    for (size_t i = 0; i < TOKEN_BYTES; i++)
        snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

/* Returns the socket, or -1. */
static int listen_on_loopback(int *port, mv_error *error) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    mv_error_set(error, MV_MACHINE_FAILED, "cannot listen on port %d: %s; give another --port",
                 *port, strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool start(server *http, int port, mv_server_addresses *addresses, mv_error *error) {
    static const mv_symbol symbols[] = {HTTP_FUNCTIONS(MV_SYMBOL)};
    void *library = mv_library_open("", "libmicrohttpd.so.12", error);
    if (!library || !mv_library_bind(library, symbols, MV_COUNT(symbols), http, error))
        return mv_error_context(error, "the viewer needs the package libmicrohttpd12");
    int listener = make_token(http->token, error) && make_token(http->entrance_token, error)
                       ? listen_on_loopback(&port, error)
                       : -1;
    if (listener < 0)
        return false;
    snprintf(addresses->page, MV_ADDRESS_BYTES, "http://127.0.0.1:%d/%s/", port, http->token);
    snprintf(addresses->entrance, MV_ADDRESS_BYTES, "http://127.0.0.1:%d/%s/", port,
             http->entrance_token);
    return http->MHD_start_daemon(
               MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, receive,
               http, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, finish, NULL,
               MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
               IDLE_SECONDS, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_END) ||
           mv_fail_machine(error, "libmicrohttpd cannot start");
}

bool mv_start_server(mv_session *session, int port, mv_server_addresses *addresses,
                     mv_error *error) {
    server *http = mv_alloc(1, sizeof *http, error);
    if (!http)
        return false;
    http->session = session;
    if (start(http, port, addresses, error))
        return true;
    free(http);
    return false;
}
