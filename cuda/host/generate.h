/* The kernel generator. The source that it writes depends only on a scene's structure: how many
 * textures there are, how each is read, and which features are in use. No number or text from the
 * scene is compiled in. */
#ifndef MV_HOST_GENERATE_H
#define MV_HOST_GENERATE_H

#include "host/compiler.h"
#include "host/textures.h"

/* Fills in the kernel spec, except for its driver version. The spec's source is for free(). */
bool mv_generate(const mv_texture_layout *layout, int architecture, mv_kernel_spec *spec,
                 mv_error *error);

#endif
