/* The pictures in the caller's memory. */
#ifndef MV_LIBRARY_PICTURES_H
#define MV_LIBRARY_PICTURES_H

#include "library/mvrender.h"
#include "view/picture_format.h"

/* The picture of a view, with the least stride and no pixels. */
mvrender_picture mv_describe_picture(const mv_view_params *view);

/* Fails unless the picture has pixels, a format that mvrender draws, and room for its rows. */
bool mv_check_picture(const mvrender_picture *picture, mv_error *error);

#endif
