/* The keys that each kind of data is drawn with. */
#ifndef MV_GUESS_LOOKS_H
#define MV_GUESS_LOOKS_H

#include "guess/keys.h"
#include "guess/subject.h"

/* The mode that a volume's other keys call for; MV_MODE_AUTO if they leave it to the data. */
mv_mode mv_mode_by_keys(const mv_subject *subject);

/* Writes the keys of volume number `index`, and any slices of it, and returns its mode. */
mv_mode mv_guess_looks(const mv_subject *subject, size_t index, mv_key_writer volume,
                       mv_key_writer scene);

/* Writes the camera and the lights that suit a scene's main volume. */
void mv_guess_staging(const mv_subject *subject, mv_key_writer scene);

/* Whether a volume is seen along its thinnest axis, without perspective. */
bool mv_is_seen_flat(const mv_subject *subject);

#endif
