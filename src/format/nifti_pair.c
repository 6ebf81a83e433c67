/* NIfTI and Analyze files that come as a pair, .hdr and .img. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "format/nifti.h"

char *mv_nifti_partner(const char *path, const char *own, const char *other, mv_error *error) {
    size_t length = strlen(path) - (mv_ends_with(path, ".gz") ? 3 : 0);
    if (length < 4 || strncasecmp(path + length - 4, own, 4) != 0) {
        mv_error_set(error, MV_BAD_INPUT, "it is half of a pair, so its name must end in %s", own);
        return NULL;
    }
    char *partner = mv_format(error, "%.*s%s.gz", (int)length - 4, path, other);
    if (!partner)
        return NULL;
    for (size_t i = length - 3; i < length; i++)
        partner[i] = (char)(isupper((unsigned char)path[i]) ? toupper(partner[i]) : partner[i]);
    bool has_zipped = access(partner, F_OK) == 0;
    partner[length] = '\0';
    if (has_zipped && (path[length] || access(partner, F_OK) != 0))
        partner[length] = '.';
    return partner;
}
