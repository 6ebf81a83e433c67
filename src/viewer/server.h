/* The HTTP server of `mvrender view`. It listens on loopback alone, and answers only requests that
 * have its token, a loopback Host, and no other site's Origin. */
#ifndef MV_VIEWER_SERVER_H
#define MV_VIEWER_SERVER_H

#include "viewer/session.h"

enum { MV_ADDRESS_BYTES = 80 };

typedef struct {
    char page[MV_ADDRESS_BYTES];
    /* This leads to the page only once, so it may go on a browser's command line, which other
     * users can read. */
    char entrance[MV_ADDRESS_BYTES];
} mv_server_addresses;

/* Serves on other threads until the process ends. A `port` of 0 takes any that is free. */
bool mv_start_server(mv_session *session, int port, mv_server_addresses *addresses,
                     mv_error *error);

#endif
