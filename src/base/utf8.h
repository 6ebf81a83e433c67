/* The characters of text that should be UTF-8, but may be any bytes. */
#ifndef MV_BASE_UTF8_H
#define MV_BASE_UTF8_H

#include <stdint.h>

#define MV_NOT_UTF8 UINT32_MAX

/* Returns the next code point, and advances *text past it. Invalid UTF-8 gives MV_NOT_UTF8, and
 * advances by one byte. */
uint32_t mv_utf8_next(const char **text);

/* As mv_utf8_next, but also takes the combining accents after a letter, where Unicode has one
 * composed character for both. */
uint32_t mv_utf8_next_composed(const char **text);

#endif
