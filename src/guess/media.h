/* Transfer functions for each kind of data as a medium. */
#ifndef MV_GUESS_MEDIA_H
#define MV_GUESS_MEDIA_H

#include "guess/keys.h"
#include "guess/subject.h"

/* Writes the transfer function and the shading of a medium. */
void mv_guess_medium(const mv_subject *subject, mv_key_writer volume);

/* The colour that tells a volume from its peers. */
const char *mv_tint_of(const mv_subject *subject);

/* The values beyond which a statistical map shows, and at which its colours end. */
mv_value_range mv_statistic_range(const mv_survey *survey);

#endif
