#include "batch/output_set.h"

#include <unistd.h>

#include "base/links.h"

mv_destination mv_destination_of(const char *path) {
    mv_destination destination = {0};
    struct stat status;
    if (mv_output_status(path, &status) && S_ISREG(status.st_mode))
        destination.file = mv_hash_file(&status);
    if (!mv_output_is_stream(path)) {
        char real[PATH_MAX];
        if (!getcwd(real, sizeof real))
            *real = '\0';
        destination.path = mv_hash_text(mv_follow_links(path, real, NULL) ? real : path);
    }
    return destination;
}

bool mv_output_set_add(mv_hash_set *output_set, mv_destination wanted, bool *is_new,
                       mv_error *error) {
    *is_new = !mv_hash_set_has(output_set, wanted.path) &&
              !(wanted.file && mv_hash_set_has(output_set, wanted.file));
    return mv_hash_set_add(output_set, wanted.path, error) &&
           (!wanted.file || mv_hash_set_add(output_set, wanted.file, error));
}

/* Two streams never collide: one is written after the other, even if both lead to one file. */
static bool collide(mv_destination a, mv_destination b) {
    return (a.path || b.path) && (a.path == b.path || (a.file && a.file == b.file));
}

const mv_side_output *mv_side_output_at(const mv_side_outputs *sides, mv_destination destination) {
    for (size_t i = 0; i < MV_MAX_SIDE_OUTPUTS; i++)
        if (collide(sides->all[i].destination, destination))
            return &sides->all[i];
    return NULL;
}

bool mv_side_outputs_reserve(mv_side_outputs *sides, mv_error *error) {
    for (mv_side_output *side = sides->all; side < sides->all + MV_MAX_SIDE_OUTPUTS; side++) {
        if (!side->path)
            continue;
        mv_destination wanted = mv_destination_of(side->path);
        const mv_side_output *other = mv_side_output_at(sides, wanted);
        if (other)
            return mv_fail(error, "%s and %s would both be written to %s; give each its own file",
                           other->option, side->option, wanted.path ? side->path : other->path);
        side->destination = wanted;
    }
    return true;
}
