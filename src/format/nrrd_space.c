/* NRRD: which axes are spatial, and their mapping to world space. */
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "format/nrrd.h"

static const struct {
    const char *name;
    mv_vec to_ras;
} spaces[] = {
    {"right-anterior-superior", {{1, 1, 1}}},
    {"RAS", {{1, 1, 1}}},
    {"right-anterior-superior-time", {{1, 1, 1}}},
    {"RAST", {{1, 1, 1}}},
    {"left-anterior-superior", {{-1, 1, 1}}},
    {"LAS", {{-1, 1, 1}}},
    {"left-anterior-superior-time", {{-1, 1, 1}}},
    {"LAST", {{-1, 1, 1}}},
    {"left-posterior-superior", {{-1, -1, 1}}},
    {"LPS", {{-1, -1, 1}}},
    {"left-posterior-superior-time", {{-1, -1, 1}}},
    {"LPST", {{-1, -1, 1}}},
    {"scanner-xyz", {{1, 1, 1}}},
    {"scanner-xyz-time", {{1, 1, 1}}},
    {"3D-right-handed", {{1, 1, 1}}},
    {"3D-right-handed-time", {{1, 1, 1}}},
    {"3D-left-handed", {{1, 1, 1}}},
    {"3D-left-handed-time", {{1, 1, 1}}},
    {"right-up", {{1, 1, 1}}},
    {"right-down", {{1, 1, 1}}},
};

/* What the fields say of each axis. An absent word is "", and an absent number NaN. */
typedef struct {
    int count;
    const char *kinds[MV_MAX_AXES], *centers[MV_MAX_AXES], *units[MV_MAX_AXES];
    double spacings[MV_MAX_AXES], mins[MV_MAX_AXES], maxs[MV_MAX_AXES];
    mv_vec directions[MV_MAX_AXES];
    bool has_direction[MV_MAX_AXES], has_directions;
    bool is_time[MV_MAX_AXES]; /* marked as time by something other than its kind */
} axis_facts;

static bool read_words(const mv_field *field, int count, const char **words, mv_error *error) {
    char *rest = field->text;
    bool ok = true;
    for (int a = 0; ok && a < count; a++) {
        words[a] = rest ? mv_next_word(&rest) : "";
        ok = words[a] != NULL;
    }
    return (ok && !(rest && mv_next_word(&rest))) ||
           mv_field_fail(field, error, "expected %d entries, one for each axis", count);
}

static bool read_numbers(const mv_field *field, int count, double *numbers, mv_error *error) {
    for (int a = 0; a < count; a++)
        numbers[a] = NAN;
    return mv_field_numbers(field, count, numbers, error);
}

/* A fourth component is time. */
static bool parse_vector(const mv_field *field, const char *word, mv_vec *vector, double *time,
                         mv_error *error) {
    double numbers[4] = {0};
    if (!word || mv_parse_numbers(word, numbers, 4) < 1)
        return mv_field_fail(field, error, "expected a vector such as (1,0,0), found '%.60s'",
                             word ? word : "");
    *vector = mv_vec_of(numbers[0], numbers[1], numbers[2]);
    *time = numbers[3];
    return true;
}

static bool read_directions(const mv_field *field, axis_facts *facts, mv_error *error) {
    const char *words[MV_MAX_AXES];
    if (!read_words(field, facts->count, words, error))
        return false;
    for (int a = 0; field->text && a < facts->count; a++) {
        if (strcasecmp(words[a], "none") == 0)
            continue;
        double time;
        if (!parse_vector(field, words[a], &facts->directions[a], &time, error))
            return false;
        double length = mv_length(facts->directions[a]);
        facts->has_direction[a] =
            !isnan(length) && (length > 0 || (facts->count <= 3 && time == 0));
        facts->is_time[a] = length == 0 && time != 0;
        facts->has_directions |= facts->has_direction[a];
    }
    return true;
}

/* Marks the axes whose label or unit means time. A file of three axes is left alone, since there an
 * axis in seconds is still a side of the volume, as in seismic data. */
static void find_times(const mv_field *fields, axis_facts *facts) {
    static const char *const labels[] = {"time", "t", "frame", "frames"};
    static const char *const units[] = {"s", "sec", "second", "seconds", "ms", "msec", "min", "h"};
    const char *sequence = fields[NRRD_SEQUENCE].text;
    char *rest = fields[NRRD_LABELS].text;
    for (int a = 0; facts->count > 3 && a < facts->count; a++) {
        const char *label = rest ? mv_next_word(&rest) : NULL;
        facts->is_time[a] |= !facts->has_direction[a] &&
                             ((label && mv_names_find(MV_NAMES(labels), label) >= 0) ||
                              mv_names_find(MV_NAMES(units), facts->units[a]) >= 0 ||
                              (sequence && strtol(sequence + strlen("axis"), NULL, 10) == a));
    }
}

static bool read_facts(const mv_field *fields, axis_facts *facts, mv_error *error) {
    int count = facts->count;
    return read_words(&fields[NRRD_KINDS], count, facts->kinds, error) &&
           read_words(&fields[NRRD_CENTERS], count, facts->centers, error) &&
           read_words(&fields[NRRD_UNITS], count, facts->units, error) &&
           read_numbers(&fields[NRRD_SPACINGS], count, facts->spacings, error) &&
           read_numbers(&fields[NRRD_AXIS_MINS], count, facts->mins, error) &&
           read_numbers(&fields[NRRD_AXIS_MAXS], count, facts->maxs, error) &&
           read_directions(&fields[NRRD_SPACE_DIRECTIONS], facts, error);
}

static mv_axis_role role_of(const axis_facts *facts, int a) {
    static const char *const open_kinds[] = {"", "???", "none", "domain", "space"};
    if (strcasecmp(facts->kinds[a], "time") == 0 || facts->is_time[a])
        return MV_AXIS_TIME;
    if (mv_names_find(MV_NAMES(open_kinds), facts->kinds[a]) < 0)
        return MV_AXIS_CHANNEL;
    if (facts->has_directions)
        return facts->has_direction[a] ? MV_AXIS_SPACE : MV_AXIS_CHANNEL;
    int spaced = 0;
    for (int other = 0; other < facts->count; other++)
        spaced += !isnan(facts->spacings[other]);
    return spaced == 3 && isnan(facts->spacings[a]) ? MV_AXIS_CHANNEL : MV_AXIS_SPACE;
}

static bool is_color_axis(const char *kind, long size) {
    static const char *const kinds[] = {"RGB-color", "RGBA-color", "3-color", "4-color"};
    return mv_names_find(MV_NAMES(kinds), kind) >= 0 && (size == 3 || size == 4);
}

static void note_unit(mv_header *header, int axis, const char *unit, double mm) {
    header->is_in_mm[axis] = mm > 0;
    snprintf(header->other_units[axis], sizeof *header->other_units, "%s",
             mm > 0 || !unit ? "" : unit);
}

/* Aligns the file's axis `a` with the world's axis `along`, using its spacing and extent. */
static void place_aligned(const axis_facts *facts, int a, int along, mv_header *header) {
    bool is_node = strcasecmp(facts->centers[a], "node") == 0;
    double spacing = facts->spacings[a], mm = mv_unit_in_mm(facts->units[a]);
    if (isnan(spacing))
        spacing = (facts->maxs[a] - facts->mins[a]) / ((double)header->axes[a].size - is_node);
    header->has_spacing |= isfinite(spacing);
    if (!isfinite(spacing))
        spacing = 1;
    double first = isnan(facts->mins[a]) ? 0 : facts->mins[a] + (is_node ? 0 : spacing / 2);
    note_unit(header, along, facts->units[a], mm);
    header->placement.axis[along].at[along] = spacing * (mm > 0 ? mm : 1);
    header->placement.origin.at[along] = first * (mm > 0 ? mm : 1);
}

/* ITK's world is LPS, but ITK writes the `space` field only if the space has three dimensions. */
static bool is_itk_series(const mv_field *fields) {
    const char *text = fields[NRRD_SPACE_DIMENSION].text;
    long dimension;
    return text && mv_parse_integers(text, &dimension, 1) && dimension > 3 &&
           fields[NRRD_SPACE_DIRECTIONS].text;
}

static bool read_world(const mv_field *fields, mv_header *header, mv_error *error) {
    const mv_field *origin = &fields[NRRD_SPACE_ORIGIN], *space = &fields[NRRD_SPACE];
    char *rest = origin->text;
    if (rest && strcasecmp(rest, "none") != 0) {
        mv_vec point;
        double time;
        if (!parse_vector(origin, *rest == '(' ? mv_next_word(&rest) : rest, &point, &time, error))
            return false;
        if (!isnan(mv_length(point)))
            header->placement.origin = point;
    }
    mv_vec factors = mv_vec_of(1, 1, 1);
    if (space->text) {
        for (char *c = space->text; *c; c++)
            *c = (char)(*c == ' ' || *c == '_' ? '-' : *c);
        int row;
        if (!mv_names_choose(MV_NAMES(spaces), "space", space->text, &row, error))
            return mv_field_context(space, error);
        factors = spaces[row].to_ras;
    } else if (is_itk_series(fields)) {
        factors = mv_vec_of(-1, -1, 1);
    }
    rest = mv_header_has_unit(header) ? NULL : fields[NRRD_SPACE_UNITS].text;
    for (int a = 0; rest && a < 3; a++) {
        const char *unit = mv_next_word(&rest);
        double mm = unit ? mv_unit_in_mm(unit) : 0;
        note_unit(header, a, unit, mm);
        factors.at[a] *= mm > 0 ? mm : 1;
    }
    mv_header_scale_world(header, factors);
    return true;
}

bool mv_nrrd_read_space(const mv_field fields[NRRD_FIELD_COUNT], const long *sizes, int count,
                        mv_header *header, mv_error *error) {
    axis_facts facts = {.count = count};
    if (!read_facts(fields, &facts, error))
        return false;
    find_times(fields, &facts);
    header->has_spacing = facts.has_directions;
    int placed = 0;
    for (int a = 0; a < count; a++) {
        mv_axis_role role = role_of(&facts, a);
        if (role == MV_AXIS_SPACE && placed == 3)
            role = strcasecmp(facts.kinds[a], "domain") == 0 ? MV_AXIS_TIME : MV_AXIS_CHANNEL;
        if (!mv_header_add_axis(header, sizes[a], role, error))
            return mv_field_context(&fields[NRRD_SIZES], error);
        if (is_color_axis(facts.kinds[a], sizes[a]))
            mv_header_mark_color(header, (size_t)sizes[a]);
        if (role != MV_AXIS_SPACE)
            continue;
        if (facts.has_directions)
            header->placement.axis[placed] = facts.directions[a];
        else
            place_aligned(&facts, a, placed, header);
        placed++;
    }
    if (!read_world(fields, header, error))
        return false;
    mv_header_complete_axes(header, placed);
    for (int a = placed; a > 0 && a < 3; a++)
        header->is_in_mm[a] |= header->is_in_mm[0];
    return true;
}
