/* The scene that the viewer edits: its file, and the changes that a page may make to it. */
#ifndef MV_VIEWER_DOCUMENT_H
#define MV_VIEWER_DOCUMENT_H

#include "batch/sequence.h"

/* A file's version is a text that changes whenever the file does. */
typedef struct {
    char text[17];
} mv_file_version;

typedef struct {
    const char *path;
    const mv_job_options *options; /* whose --set, --size and --sheet are applied to the file */
    cJSON *tree;                   /* as it was last read without an error, or NULL */
    mv_file_version version;       /* of the file that `tree` is from */
    bool has_comments;             /* which saving would lose */
    /* A quick look has no file until it is saved, and whatever lies at `path` is not its own. */
    bool is_unsaved;
} mv_document;

/* Any thread may call this. All missing files have one version, which is "". */
mv_file_version mv_version_of_file(const char *path);

/* Reads the file if it has changed. After a failure the document is as it was. */
bool mv_document_refresh(mv_document *document, mv_error *error);

/* Makes an unsaved document of a quick look's tree, whose paths start at the working directory.
 * `guess` gives it the overlays and the names that only a quick look gets. */
bool mv_document_from_quick_look(mv_document *document, const cJSON *tree, const cJSON *guess,
                                 mv_error *error);

static inline bool mv_changes_scene(const mv_job_options *options) {
    return options && (options->set || options->size[0] || options->is_sheet);
}

/* Applies --set, --size and --sheet to a tree that was read from the file `path`. */
bool mv_apply_scene_options(cJSON *tree, const char *path, const mv_job_options *options,
                            mv_error *error);

/* Returns a copy of the scene with a page's changes, an object from paths to values. They may alter
 * only the view and the looks, and name no file. */
cJSON *mv_document_with_changes(const mv_document *document, const cJSON *changes, mv_error *error);

/* What saving would destroy, as a sentence; or NULL. `seen` is the version that the page shows. */
const char *mv_document_loss(const mv_document *document, const char *seen);

/* Writes the tree to the document's file, which then holds all that the options had changed. */
bool mv_document_save(mv_document *document, const cJSON *tree, mv_error *error);

#endif
