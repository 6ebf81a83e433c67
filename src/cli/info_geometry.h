/* What `mvrender info` prints about geometry files and overlays. */
#ifndef MV_CLI_INFO_GEOMETRY_H
#define MV_CLI_INFO_GEOMETRY_H

#include "base/context.h"

/* `scalars` is the path of an overlay to read for the geometry and to describe with it, or NULL. */
bool mv_describe_geometry(const mv_context *context, const char *path, const char *scalars,
                          bool wants_json, mv_error *error);

bool mv_describe_vertex_values(const mv_context *context, const char *path, bool wants_json,
                               mv_error *error);

#endif
