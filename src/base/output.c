#include "base/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static bool make_folders(char *path, mv_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool ok = access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST ||
                  mv_fail_errno(error, errno, "cannot create the folder %s", path);
        *slash = '/';
        if (!ok)
            return false;
    }
    return true;
}

static bool fail_to_write(const mv_output *output, mv_error *error) {
    return mv_fail_errno(error, errno, "cannot write %s", output->name);
}

/* `existing` describes the file to be replaced, if there is one. */
static bool open_temporary(mv_output *output, const struct stat *existing, mv_error *error) {
    /* A symbolic link is followed, not replaced. */
    output->target = existing ? realpath(output->name, NULL) : strdup(output->name);
    uint64_t random;
    if (!output->target || getentropy(&random, sizeof random) != 0)
        return fail_to_write(output, error);
    if (!make_folders(output->target, error))
        return false;
    char name[64];
    snprintf(name, sizeof name, ".mvrender-%016" PRIx64 ".tmp", random);
    output->temporary = mv_path_beside(output->target, name, error);
    if (!output->temporary)
        return false;
    output->stream = fopen(output->temporary, "wbxe");
    if (!output->stream)
        return fail_to_write(output, error);
    if (existing)
        fchmod(fileno(output->stream), existing->st_mode & 0777);
    return true;
}

bool mv_output_is_stream(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool mv_output_open(mv_output *output, const char *path, mv_error *error) {
    *output = (mv_output){.name = path};
    if (strcmp(path, "-") == 0) {
        *output = (mv_output){.stream = stdout, .name = "standard output"};
        return true;
    }
    if (!*path || mv_ends_with(path, "/"))
        return mv_fail(error, "cannot write '%s': it needs a file name", path);
    if (mv_output_is_stream(path)) {
        output->stream = fopen(path, "wbe");
        return output->stream || fail_to_write(output, error);
    }
    struct stat status;
    if (open_temporary(output, stat(path, &status) == 0 ? &status : NULL, error))
        return true;
    mv_output_discard(output);
    return false;
}

bool mv_output_write(mv_output *output, const void *bytes, size_t size, mv_error *error) {
    return fwrite(bytes, 1, size, output->stream) == size || fail_to_write(output, error);
}

static bool close_stream(mv_output *output) {
    FILE *stream = output->stream;
    output->stream = NULL;
    return !stream || (stream == stdout ? fflush(stream) : fclose(stream)) == 0;
}

bool mv_output_commit(mv_output *output, mv_error *error) {
    if (!close_stream(output) ||
        (output->temporary && rename(output->temporary, output->target) != 0)) {
        fail_to_write(output, error);
        mv_output_discard(output);
        return false;
    }
    free(output->temporary);
    free(output->target);
    *output = (mv_output){0};
    return true;
}

void mv_output_discard(mv_output *output) {
    close_stream(output);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    *output = (mv_output){0};
}

bool mv_write_file(const char *path, const void *bytes, size_t size, mv_error *error) {
    mv_output output;
    if (!mv_output_open(&output, path, error))
        return false;
    if (mv_output_write(&output, bytes, size, error))
        return mv_output_commit(&output, error);
    mv_output_discard(&output);
    return false;
}
