/* DICOM: finding the files in a folder and its sub-folders. */
#include <stdlib.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/path_list.h"
#include "base/text.h"
#include "format/dicom.h"
#include "format/zarr.h"

typedef enum { OTHER_FILE, DICOM_FILE, OWN_PICTURE } file_kind;

typedef struct {
    mv_file_guard *guard;
    mv_path_list files, folders;

    file_kind *kinds; /* of the files */
} search;

/* A link counts as a file unless it leads to something else, so that a broken one is reported. */
static int type_of(const struct dirent *entry, const char *path) {
    struct stat status;
    int type = entry->d_type;
    if (type == DT_UNKNOWN && lstat(path, &status) == 0)
        type = IFTODT(status.st_mode);
    return type == DT_LNK && (stat(path, &status) != 0 || S_ISREG(status.st_mode)) ? DT_REG : type;
}

static int is_searched(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "lost+found") != 0;
}

/* A Zarr store is passed over, since it may have millions of files. */
static bool add_entry(search *found, const char *folder, const struct dirent *entry,
                      mv_error *error) {
    char *path = mv_path_in(folder, entry->d_name, error);
    if (!path)
        return false;
    int type = type_of(entry, path);
    mv_path_list *list = type == DT_REG                                  ? &found->files
                         : type == DT_DIR && !mv_zarr_has_metadata(path) ? &found->folders
                                                                         : NULL;
    free(path);
    return !list || mv_path_list_add(list, folder, entry->d_name, error);
}

static bool add_entries(search *found, const char *folder, mv_error *error) {
    struct dirent **entries;
    int count = mv_input_folder(found->guard, folder, &entries, is_searched, versionsort, error);
    if (count < 0)
        return false;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && add_entry(found, folder, entries[i], error);
        free(entries[i]);
    }
    free((void *)entries);
    return ok && (found->files.count + found->folders.count <= MV_DICOM_MAX_SLICES ||
                  mv_fail(error, "holds more than %d files; name one of its sub-folders",
                          MV_DICOM_MAX_SLICES));
}

/* The file is not counted as an input, since it may be a picture that the command replaces. */
static bool identify(mv_file_guard *guard, const char *path, file_kind *kind, mv_error *error) {
    static const char own_mark[] = "Software\0mvrender";
    FILE *stream = mv_input_replaceable(guard, path, error);
    if (!stream)
        return mv_dicom_error_context(error, "", path);
    uint8_t start[2 * MV_DICOM_START_BYTES];
    size_t size = fread(start, 1, sizeof start, stream);
    mv_input_close(stream);
    *kind = mv_dicom_recognises((mv_bytes){start, size})         ? DICOM_FILE
            : memmem(start, size, own_mark, sizeof own_mark - 1) ? OWN_PICTURE
                                                                 : OTHER_FILE;
    return true;
}

static bool identify_file(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const search *found = user;
    return identify(found->guard, found->files.paths[index], &found->kinds[index], error);
}

static bool is_named_as_slice(const char *path) {
    return (mv_ends_with(path, ".tif") || mv_ends_with(path, ".tiff") ||
            mv_ends_with(path, ".stk") || mv_ends_with(path, ".png")) &&
           strpbrk(strrchr(path, '/'), "0123456789");
}

/* Whether the files that have been found are two or more numbered pictures, and no DICOM. Only the
 * first two of those pictures are opened. */
static bool holds_picture_slices(const search *found) {
    size_t pictures = 0;
    for (size_t i = 0; i < found->files.count; i++) {
        bool is_picture = is_named_as_slice(found->files.paths[i]);
        file_kind kind = OTHER_FILE;
        mv_error ignored;
        if ((!is_picture || pictures < 2) &&
            identify(found->guard, found->files.paths[i], &kind, &ignored) && kind == DICOM_FILE)
            return false;
        pictures += is_picture && kind == OTHER_FILE;
    }
    return pictures >= 2;
}

/* Moves the DICOM files into the payload. The sub-folders follow them, so that a cache notices a
 * file that is added to one. */
static bool fill_payload(search *found, mv_payload *payload, size_t *count, mv_error *error) {
    for (size_t i = 0; i < found->files.count; i++)
        *count += found->kinds[i] == DICOM_FILE;
    if (!*count)
        return true;
    if (!mv_reserve((void *)&payload->files, &payload->file_capacity, *count + found->folders.count,
                    sizeof *payload->files, error))
        return false;
    for (size_t i = 0; i < found->files.count; i++) {
        if (found->kinds[i] == DICOM_FILE) {
            payload->files[payload->file_count++] = found->files.paths[i];
            found->files.paths[i] = NULL;
        }
    }
    for (size_t i = 0; i < found->folders.count; i++)
        payload->files[payload->file_count++] = found->folders.paths[i];
    found->folders.count = 0;
    return true;
}

bool mv_dicom_list_folder(const char *folder, const mv_context *context, mv_header *header,
                          size_t *count, mv_error *error) {
    search found = {.guard = header->payload.guard};
    *count = 0;
    bool ok = add_entries(&found, folder, error);
    if (ok && !holds_picture_slices(&found)) {
        for (size_t i = 0; ok && i < found.folders.count; i++)
            ok = add_entries(&found, found.folders.paths[i], error) ||
                 mv_error_context(error, "a sub-folder");
        ok = ok && (found.kinds = mv_alloc(found.files.count, sizeof *found.kinds, error)) &&
             mv_parallel_for(context, found.files.count, identify_file, &found, error) &&
             fill_payload(&found, &header->payload, count, error);
    }
    mv_path_list_release(&found.files);
    mv_path_list_release(&found.folders);
    free(found.kinds);
    return ok;
}
