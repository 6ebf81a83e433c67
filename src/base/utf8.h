/* The characters of text that should be UTF-8, but may be any bytes. */
#ifndef MV_BASE_UTF8_H
#define MV_BASE_UTF8_H

#include <stdint.h>

#define MV_NOT_UTF8 UINT32_MAX

/* Steps over one character, or over one byte of something else, which gives MV_NOT_UTF8. */
uint32_t mv_utf8_next(const char **text);

/* The same, but takes the accents after a letter too, where Unicode has one character for both. */
uint32_t mv_utf8_next_composed(const char **text);

#endif
