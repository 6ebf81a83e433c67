#include "base/csv.h"

#include <string.h>

#include "base/words.h"

char *mv_csv_next_field(mv_csv *csv, bool *ends_row) {
    char *in = csv->at + strspn(csv->at, " "), *field = in, *out = in;
    if (*in == '"') {
        for (in++; *in != '"' || *++in == '"'; in++) {
            if (!*in)
                return NULL;
            csv->line += *in == '\n';
            if (*in != '\r')
                *out++ = (char)(*in == '\n' ? ' ' : *in);
        }
    }
    while (*in && *in != csv->separator && *in != '\r' && *in != '\n')
        *out++ = *in++;
    *ends_row = *in != csv->separator;
    csv->line += *ends_row;
    csv->at = in + (*in != '\0') + (in[0] == '\r' && in[1] == '\n');
    *out = '\0';
    return mv_trim(field);
}
