#include "cli/terminal.h"

#include <libdeflate.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>

#define CLEAR_LINE "\r\033[K"

enum { REMEMBERED = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static char status[256];
static uint64_t said[REMEMBERED];
static size_t said_count;

void mv_print_line(FILE *to, const char *format, ...) {
    char line[2 * MV_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n') || *c == 0x7f)
            *c = '?';
    pthread_mutex_lock(&lock);
    if (*status)
        fputs(CLEAR_LINE, stderr);
    fprintf(to, "%s\n", line);
    fflush(to);
    fputs(status, stderr);
    pthread_mutex_unlock(&lock);
}

void mv_say(const char *message) {
    mv_print_line(stderr, "mvrender: %s", message);
}

void mv_say_once(const char *message) {
    size_t length = strlen(message);
    uint64_t hash = (uint64_t)libdeflate_crc32(0, message, length) << 32 |
                    libdeflate_adler32(1, message, length);
    bool is_new = true;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < REMEMBERED; i++)
        is_new = is_new && said[i] != hash;
    if (is_new)
        said[said_count++ % REMEMBERED] = hash;
    pthread_mutex_unlock(&lock);
    if (is_new)
        mv_say(message);
}

void mv_show_status(const char *line) {
    pthread_mutex_lock(&lock);
    if (*status || *line)
        fprintf(stderr, CLEAR_LINE "%s", line);
    snprintf(status, sizeof status, "%s", line);
    pthread_mutex_unlock(&lock);
}
