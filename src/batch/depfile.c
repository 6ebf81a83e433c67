#include "batch/depfile.h"

#include <stdlib.h>

#include "base/path_list.h"
#include "base/text.h"
#include "batch/animation.h"
#include "batch/frame_files.h"
#include "format/chunk_files.h"

typedef struct {
    mv_path_list paths;
    mv_hash_set listed;
    uint64_t output_folder; /* mv_hash_file of it, or 0 */
    mv_error *error;
    bool ok;
} input_list;

/* A folder changes when slices are added to it, but also when the picture is. */
static bool add_input(void *user, const char *path, mv_error *error) {
    input_list *list = user;
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
        mv_hash_file(&status) == list->output_folder ||
        mv_hash_set_has(&list->listed, mv_hash_text(path)))
        return true;
    return mv_hash_set_add(&list->listed, mv_hash_text(path), error) &&
           mv_path_list_add(&list->paths, "", path, error);
}

static uint64_t add_chunk(void *user, const char *path, const struct stat *file) {
    (void)file;
    input_list *list = user;
    list->ok = list->ok && add_input(list, path, list->error);
    return list->ok;
}

static bool add_chunks(void *user, const mv_payload *payload, mv_error *error) {
    (void)error;
    mv_hash_chunk_files(payload, add_chunk, user);
    return ((input_list *)user)->ok;
}

static bool add_frame(input_list *list, const mv_sequence *sequence, int frame,
                      mv_volume_cache **headers, mv_error *error) {
    return mv_visit_frame_files(
        sequence, frame, &(mv_file_visitor){add_input, list, headers, .chunks = add_chunks}, error);
}

/* The frames that set a film's automatic ranges count for all its pictures. */
static bool list_inputs(input_list *list, const mv_job *job, mv_volume_cache **headers,
                        mv_error *error) {
    const mv_sequence *sequence = job->sequence;
    char *folder = mv_path_beside(job->output, ".", error);
    struct stat status;
    list->output_folder = folder && stat(folder, &status) == 0 ? mv_hash_file(&status) : 0;
    bool ok = folder && add_input(list, sequence->path, error) &&
              (!sequence->list || add_input(list, sequence->list, error)) &&
              add_frame(list, sequence, job->frame, headers, error);
    free(folder);
    int frames[MV_MAX_SAMPLED_FRAMES], count = mv_sampled_frames(sequence, frames);
    for (int i = 0; ok && i < count; i++)
        ok = mv_frames_differ_only_in_view(&sequence->frames, job->frame, frames[i]) ||
             add_frame(list, sequence, frames[i], headers, error);
    return ok;
}

/* Writes a path so that Make reads it as one file's name. The characters that no backslash hides
 * from Make's parser come from a function, which is expanded only afterwards. */
static bool put_path(FILE *to, const char *path, bool is_target, mv_error *error) {
    if (strpbrk(path, "\n\r\t;\\") || mv_ends_with(path, ")"))
        return mv_fail(
            error,
            "--depfile: Make cannot name a file with a line break, a tab, a semicolon, a "
            "backslash or a last bracket; rename %s",
            path);
    if (*path == '~')
        fputs("$(CURDIR)/", to);
    for (; *path; path++) {
        if (*path == '=')
            fputs("$(or =)", to);
        else if (*path == '$')
            fputs("$$", to);
        else if (strchr(" #:*?[", *path) || *path == (is_target ? '%' : '|'))
            fprintf(to, "\\%c", *path);
        else
            fputc(*path, to);
    }
    return true;
}

static bool put_rules(FILE *to, const char *output, const mv_path_list *inputs, mv_error *error) {
    bool ok = put_path(to, output, true, error);
    fputc(':', to);
    for (size_t i = 0; ok && i < inputs->count; i++) {
        fputs(" \\\n ", to);
        ok = put_path(to, inputs->paths[i], false, error);
    }
    fputc('\n', to);
    for (size_t i = 0; ok && i < inputs->count; i++) {
        ok = put_path(to, inputs->paths[i], true, error);
        fputs(":\n", to);
    }
    return ok;
}

char *mv_make_rule(const mv_job *job, mv_volume_cache **headers, mv_error *error) {
    input_list list = {.error = error, .ok = true};
    mv_string_builder builder;
    char *text = NULL;
    if (list_inputs(&list, job, headers, error) && mv_string_builder_open(&builder, error)) {
        bool ok = put_rules(builder.stream, job->output, &list.paths, error);
        text = mv_string_builder_close(&builder, error);
        if (!ok) {
            free(text);
            text = NULL;
        }
    }
    mv_path_list_release(&list.paths);
    mv_hash_set_release(&list.listed);
    return text;
}
