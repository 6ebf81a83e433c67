/* The readers behind mv_import_transfer, one for each kind of file. */
#ifndef MV_TRANSFER_IMPORT_KINDS_H
#define MV_TRANSFER_IMPORT_KINDS_H

#include "transfer/import.h"
#include "transfer/import_file.h"
#include "transfer/label_table.h"
#include "json/json.h"

/* Slicer's volume properties, as .vp and as .vp.json. */
bool mv_is_vp(const mv_import_file *file);
bool mv_read_vp(mv_import *import, const mv_import_file *file, mv_error *error);
bool mv_read_vp_json(mv_import *import, const mv_json *root, mv_error *error);

/* ParaView's continuous colour maps. `name` picks one, and may be NULL if there is only one. */
bool mv_read_paraview(mv_import *import, const mv_json *root, const char *name, mv_error *error);

/* Reads a categorical colour map of ParaView. The labels' names overwrite the table's `text`, which
 * must be the text that `root` was parsed from. */
bool mv_read_paraview_labels(mv_label_table *table, const mv_json *root, mv_error *error);

bool mv_is_json(const mv_import_file *file);
/* Parses the file's text, which this may modify. Free the tree with cJSON_Delete. */
cJSON *mv_import_parse_json(const mv_import_file *file, mv_error *error);

/* Finds a member by its key, in any letter case. The member counts as absent if its value is null,
 * or if `object` is absent. */
mv_json mv_import_member(const mv_json *object, const char *key);

/* These leave the value as it is if the key is absent. */
bool mv_import_number(const mv_json *object, const char *key, double low, double high,
                      double *number, mv_error *error);
bool mv_import_flag(const mv_json *object, const char *key, bool *flag, mv_error *error);

#endif
