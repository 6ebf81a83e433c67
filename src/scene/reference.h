/* A reference from one part of a scene to one of its volumes, by name or by index. */
#ifndef MV_SCENE_REFERENCE_H
#define MV_SCENE_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *name;       /* NULL: there is no reference */
    size_t index;     /* into the scene's volumes */
    bool is_by_index; /* the scene gave an index, so `name` need not be unique */
} mv_reference;

static inline bool mv_refers_to(const mv_reference *reference, size_t volume) {
    return reference->name && reference->index == volume;
}

#endif
