#include "cli/terminal.h"

#include <libdeflate.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>

#include "base/utf8.h"

#define CLEAR_LINE "\r\033[K"

enum { REMEMBERED = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static char status[256];
static uint64_t warning_hashes[REMEMBERED]; /* a ring buffer of the last warnings printed */
static size_t warning_count;

/* Copies the text with its control characters as question marks. Further lines are indented, so
 * that none can pass for a message of its own. `to` must have room for three times the text. */
static void sanitise(char *to, const char *text) {
    while (*text) {
        const char *start = text;
        uint32_t character = mv_utf8_next(&text);
        if (character == MV_NOT_UTF8) /* a terminal may take it for Latin-1 */
            character = (uint8_t)*start;
        if (character == '\n')
            to = stpcpy(to, *text == ' ' ? "\n" : "\n  ");
        else if (character < ' ' || (character >= 0x7f && character < 0xa0))
            *to++ = '?';
        else
            to = mempcpy(to, start, (size_t)(text - start));
    }
    *to = '\0';
}

void mv_print_line(FILE *to, const char *format, ...) {
    char text[2 * MV_MESSAGE_BYTES], line[3 * sizeof text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sanitise(line, text);
    pthread_mutex_lock(&lock);
    if (*status)
        fputs(CLEAR_LINE, stderr);
    fprintf(to, "%s\n", line);
    fputs(status, stderr);
    pthread_mutex_unlock(&lock);
}

void mv_print_message(const char *message) {
    mv_print_line(stderr, "mvrender: %s", message);
}

void mv_print_warning_once(void *user, const char *message) {
    (void)user;
    size_t length = strlen(message);
    uint64_t hash = (uint64_t)libdeflate_crc32(0, message, length) << 32 |
                    libdeflate_adler32(1, message, length);
    bool is_new = true;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < REMEMBERED; i++)
        is_new = is_new && warning_hashes[i] != hash;
    if (is_new)
        warning_hashes[warning_count++ % REMEMBERED] = hash;
    pthread_mutex_unlock(&lock);
    if (is_new)
        mv_print_message(message);
}

void mv_show_status(const char *line) {
    pthread_mutex_lock(&lock);
    if (*status || *line)
        fprintf(stderr, CLEAR_LINE "%s", line);
    snprintf(status, sizeof status, "%s", line);
    pthread_mutex_unlock(&lock);
}
