/* The orientation marker: the world's axes as each view's camera sees them. */
#include <stdlib.h>

#include "base/group.h"
#include "overlay/layout.h"

/* In ems. */
#define ARM 1.7
#define LETTER 0.85
#define REACH (ARM + 1.1)

/* A unit axis that is shorter than this on the screen lies nearly along the line of sight, and is
 * left out. */
#define SHORTEST 0.2

typedef struct {
    int axis;
    bool is_negative;
    mv_point2 along; /* on the screen, for an axis of length 1 */
    double length, depth;
} arm;

static int farthest_first(const void *first, const void *second) {
    const arm *a = first, *b = second;
    int orders[] = {MV_COMPARE(b->depth, a->depth), MV_COMPARE(a->axis, b->axis),
                    MV_COMPARE(a->is_negative, b->is_negative)};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

static size_t list_arms(const mv_camera *camera, bool is_xyz, arm arms[6]) {
    size_t count = 0;
    for (int i = 0; i < (is_xyz ? 3 : 6); i++) {
        int axis = i % 3, sign = i < 3 ? 1 : -1;
        mv_point2 along = {sign * camera->right.at[axis], sign * camera->down.at[axis]};
        double length = sqrt(along.x * along.x + along.y * along.y);
        if (length >= SHORTEST)
            arms[count++] = (arm){axis, sign < 0, along, length, sign * camera->forward.at[axis]};
    }
    qsort(arms, count, sizeof *arms, farthest_first);
    return count;
}

static mv_point2 point_on(const arm *one, double distance) {
    return (mv_point2){one->along.x / one->length * distance,
                       one->along.y / one->length * distance};
}

/* An arm that points away is fainter, which tells a view from its mirror image in depth. */
static mv_paint paint_for(const arm *one, mv_paint paint) {
    paint.color[3] *= one->depth > 0.3 ? 0.55 : 1;
    return paint;
}

static void put_arm(mv_overlay_layout *layout, const arm *one) {
    static const double colors[3][3] = {{0.90, 0.30, 0.27}, {0.30, 0.70, 0.33}, {0.29, 0.53, 0.96}};
    mv_paint paint = paint_for(one, layout->paint);
    for (int c = 0; !layout->asked->color.is_given && c < 3; c++)
        paint.color[c] = colors[one->axis][c];
    mv_stroke line = {{0, 0}, point_on(one, ARM * one->length * layout->em), 0.055 * layout->em};
    mv_canvas_line(layout->canvas, line, &paint);
}

static bool is_clear(mv_point2 place, const mv_point2 *others, size_t count, double em) {
    for (size_t i = 0; i < count; i++)
        if (fabs(place.x - others[i].x) < 0.75 * em && fabs(place.y - others[i].y) < 0.85 * em)
            return false;
    return true;
}

/* Draws the axes' letters, nearest first. A letter that would cover another moves outwards along
 * its arm. */
static void put_letters(mv_overlay_layout *layout, const arm *arms, size_t count) {
    static const char *const letters[3][3] = {{"R", "L", "x"}, {"A", "P", "y"}, {"S", "I", "z"}};
    mv_text_style style = {LETTER * layout->em, .anchor = {0.5, 0.5}};
    mv_point2 places[6];
    for (size_t done = 0; done < count; done++) {
        const arm *one = &arms[count - 1 - done];
        double ems = ARM * one->length + 0.6;
        while (!is_clear(point_on(one, ems * layout->em), places, done, layout->em))
            ems += 0.1;
        places[done] = point_on(one, ems * layout->em);
        mv_paint paint = paint_for(one, layout->paint);
        int column = layout->asked->orientation.is_xyz ? 2 : one->is_negative;
        mv_canvas_text(layout->canvas, letters[one->axis][column], places[done], &style, &paint);
    }
}

bool mv_draw_orientation(mv_overlay_layout *layout, mv_error *error) {
    (void)error;
    const mv_scene_orientation *asked = &layout->asked->orientation;
    bool is_on = asked->is_on && !layout->plan->scene->view.planes.is_given;
    for (size_t p = 0; is_on && p < layout->panel_count; p++) {
        arm arms[6];
        size_t count = list_arms(&layout->panels[p].camera, asked->is_xyz, arms);
        for (size_t i = 0; i < count; i++)
            put_arm(layout, &arms[i]);
        put_letters(layout, arms, count);
        /* The extent is the same for any camera, so that the marker holds still in a turntable. */
        layout->canvas->extent = mv_area_grown((mv_area){0}, REACH * layout->em);
        mv_layout_place(layout, mv_area_of_panel(&layout->panels[p]), asked->position);
    }
    return true;
}
