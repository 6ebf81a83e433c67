/* The lines and words of text headers. */
#ifndef MV_BASE_WORDS_H
#define MV_BASE_WORDS_H

#include "base/buffer.h"

/* Reads a header a line at a time, into a copy that may be cut up in place. */
typedef struct {
    mv_bytes file;
    mv_buffer copy;
    size_t offset;    /* of the next line in the file */
    int number;       /* of the last line read, from 1 */
    bool is_too_long; /* the header has passed the limit on its bytes or lines */
} mv_lines;

bool mv_lines_open(mv_lines *lines, mv_bytes file, mv_error *error);

/* The next line without the space around it, valid until mv_lines_close; NULL at the end of the
 * file, at binary data, or past the longest header. */
char *mv_lines_next(mv_lines *lines);

/* Frees the copy. Fails if the header was longer than the limit; that error replaces any other,
 * which would only have followed from it. */
bool mv_lines_close(mv_lines *lines, mv_error *error);

/* Cuts the white space off both ends of the text, in place. */
char *mv_trim(char *text);

/* Cuts the next word off *text in place, or returns NULL. Spaces, tabs, commas and semicolons
 * separate words. A word in double quotes or round brackets may hold separators, and is returned
 * without the quotes or brackets. A quote after a backslash does not end the word. */
char *mv_next_word(char **text);

/* As strtod, but also reads what Windows prints for infinity and NaN, such as 1.#INF. */
double mv_parse_number(const char *text, char **end);

/* Reads all of `text` as up to `most` numbers, and returns how many; -1 if it is anything else. */
int mv_parse_numbers(const char *text, double *numbers, int most);

/* Reads `text` as exactly `count` whole numbers, of which there are at most 16. */
bool mv_parse_integers(const char *text, long *integers, int count);

#endif
