/* Stands in for server.c in a build without libmicrohttpd. */
#include "viewer/server.h"

bool mv_start_server(mv_session *session, int port, mv_server_addresses *addresses,
                     mv_error *error) {
    (void)session, (void)port, (void)addresses;
    return mv_fail_machine(error, "this build has no viewer; install libmicrohttpd-dev, and build "
                                  "again");
}
