/* How one part of a scene names a volume. */
#ifndef MV_SCENE_REFERENCE_H
#define MV_SCENE_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *name; /* NULL: none */
    size_t index;
    bool is_by_index; /* as the scene gave it; then `name` may be another volume's too */
} mv_reference;

#endif
