/* A volume whose looks are being guessed: what is known of it, and what it is taken for. */
#ifndef MV_GUESS_SUBJECT_H
#define MV_GUESS_SUBJECT_H

#include <cjson/cJSON.h>

#include "guess/survey.h"

/* How a volume stands among the scene's other visible ones. */
typedef struct {
    bool is_beside_others;
    bool is_background; /* it is anatomy under something else, or a mask around other masks */
    /* How many volumes need a colour to be told from it, itself included, and its place among them.
     * The place does not depend on their order in the scene. */
    size_t peers, rank;
    bool may_cut;                /* it may be cut open or shown as a slice */
    bool is_sliced, is_on_light; /* the scene is a slice panel's; its background is light */
} mv_role;

typedef struct {
    const mv_scene_volume *volume;
    const cJSON *stated; /* the volume's JSON */
    bool is_surveyed;    /* false if it is not drawn, or has nothing to guess */
    mv_survey survey;
    double brightest_byte; /* the largest of its colours' values if they are bytes, or else 0 */

    /* The survey may be of an overview. These are in the file's finest voxels. */
    mv_vec size;
    mv_bounds surveyed;
    double voxel_side;         /* in world units; that of a cube of the same volume */
    bool is_drawn_from_blocks; /* so it cannot be smoothed, or only at its finest level */

    /* What its file says. */
    mv_modality modality;
    bool is_label_map, is_color, is_inverted, has_label_colors;
    bool is_medical; /* the format is one of medical imaging, which places volumes in a patient */
    bool is_microscopy; /* it is a microscope's format, or has several channels */
    bool is_electron_map;
    bool has_unit;              /* its lengths are known */
    double unit_mm;             /* millimetres per world unit */
    mv_channel_display display; /* of its channel; the name lasts as long as the lease */

    mv_data_kind kind;
    mv_role role;
} mv_subject;

/* What kind of data a surveyed volume seems to be, unless the scene says so. */
mv_data_kind mv_kind_of(const mv_subject *subject);

/* Whether a volume is so thin, or its slices so thick, that it is best seen along that axis. */
bool mv_is_flat(const mv_subject *subject);

/* Sets the roles of a scene's volumes, whose kinds are known. It may change a kind that the company
 * makes unlikely. `visible` counts all the scene's visible volumes and geometry. */
bool mv_assign_roles(mv_subject *subjects, size_t count, size_t visible, mv_error *error);

#endif
