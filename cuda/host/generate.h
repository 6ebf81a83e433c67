/* The kernel generator. What it writes depends on a scene's structure, never on its numbers or its
 * text: how many textures there are, how each is read, and which features are in use. */
#ifndef MV_HOST_GENERATE_H
#define MV_HOST_GENERATE_H

#include "host/compiler.h"
#include "host/textures.h"

/* Fills the recipe. Its source is for free(). */
bool mv_generate(const mv_texture_layout *layout, int architecture, mv_kernel_spec *spec,
                 mv_error *error);

#endif
