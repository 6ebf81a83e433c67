#include "geometry/polygon.h"

#include <string.h>

enum { MAX_CORNERS = 256 };

typedef struct {
    const mv_vec *positions;
    mv_vec normal;
    uint32_t corners[MAX_CORNERS]; /* those that have not been clipped */
    size_t count;
} polygon;

static mv_vec normal_of(const mv_vec *positions, uint32_t a, uint32_t b, uint32_t c) {
    return mv_cross(mv_sub(positions[b], positions[a]), mv_sub(positions[c], positions[a]));
}

/* This is positive if the three vertices turn the way that the polygon does. */
static double turn(const polygon *shape, uint32_t a, uint32_t b, uint32_t c) {
    return mv_dot(shape->normal, normal_of(shape->positions, a, b, c));
}

static bool is_ear(const polygon *shape, const uint32_t ear[3]) {
    if (!(turn(shape, ear[0], ear[1], ear[2]) > 0))
        return false;
    for (size_t i = 0; i < shape->count; i++) {
        uint32_t other = shape->corners[i];
        bool is_inside = other != ear[0] && other != ear[1] && other != ear[2];
        for (int edge = 0; is_inside && edge < 3; edge++)
            is_inside = turn(shape, ear[edge], ear[(edge + 1) % 3], other) >= 0;
        if (is_inside)
            return false;
    }
    return true;
}

/* A polygon that crosses itself may have no ear. The rest of it is then clipped without a test. */
static void clip_ears(polygon *shape, uint32_t (*triangles)[3]) {
    bool is_simple = true;
    for (size_t tip = 0, misses = 0; shape->count >= 3; tip %= shape->count) {
        for (size_t c = 0; c < 3; c++)
            (*triangles)[c] = shape->corners[(tip + shape->count - 1 + c) % shape->count];
        if (is_simple && !is_ear(shape, *triangles)) {
            is_simple = ++misses < shape->count;
            tip++;
            continue;
        }
        shape->count--;
        memmove(shape->corners + tip, shape->corners + tip + 1,
                (shape->count - tip) * sizeof *shape->corners);
        triangles++;
        misses = 0;
    }
}

void mv_retriangulate_if_concave(const mv_vec *positions, uint32_t (*triangles)[3], size_t count) {
    if (count + 2 > MAX_CORNERS)
        return;
    polygon shape;
    shape.positions = positions;
    shape.normal = mv_vec_of(0, 0, 0);
    shape.count = count + 2;
    memcpy(shape.corners, triangles[0], sizeof triangles[0]);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *corner = triangles[i];
        shape.corners[i + 2] = corner[2];
        shape.normal = mv_add(shape.normal, normal_of(positions, corner[0], corner[1], corner[2]));
    }
    bool is_concave = false;
    for (size_t i = 0; i < count; i++)
        is_concave |= turn(&shape, triangles[i][0], triangles[i][1], triangles[i][2]) < 0;
    if (is_concave)
        clip_ears(&shape, triangles);
}
