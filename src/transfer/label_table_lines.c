/* Label tables with one line of words for each label: Slicer's, FreeSurfer's, ITK-SNAP's, FSL's and
 * MRIcron's. No file extension tells them apart, so the layout of their lines must. */
#include <string.h>

#include "transfer/import_file.h"
#include "transfer/label_table.h"

enum { SNAP_NUMBERS = 6, MAX_TISSUE_TYPES = 32 };

/* A parsed line. The name is still a range of the text, without a terminating NUL. */
typedef struct {
    mv_label label;
    const char *name, *name_end;
} entry;

static void drop_quotes(entry *row, char quote) {
    if (row->name_end - row->name >= 2 && *row->name == quote && row->name_end[-1] == quote) {
        row->name++;
        row->name_end--;
    }
}

/* Parses a name, which may have several words, and returns how many numbers follow it to end the
 * line. */
static int take_name_and_numbers(mv_line_cursor line, entry *row, double numbers[5]) {
    row->name = line.start;
    bool is_quoted = *line.start == '\'' || *line.start == '"';
    const char *quote =
        is_quoted ? memchr(line.start + 1, *line.start, (size_t)(line.end - line.start - 1)) : NULL;
    int count = 0;
    do {
        row->name_end = mv_line_take_word(&line);
        if (!quote || line.start > quote)
            count = mv_line_take_numbers(&line, numbers, 5);
    } while (!count && line.start < line.end);
    if (quote)
        drop_quotes(row, *quote);
    return line.start == line.end || *line.start == '#' ? count : 0;
}

/* Each parse_ function reads the part of a line after the label's number. */
static bool parse_slicer(mv_line_cursor line, entry *row) {
    double numbers[5];
    return take_name_and_numbers(line, row, numbers) == 4 &&
           mv_label_set_color(&row->label, numbers, 255);
}

static bool parse_freesurfer(mv_line_cursor line, entry *row) {
    double numbers[5];
    if (take_name_and_numbers(line, row, numbers) < 4)
        return false;
    numbers[3] = 255 - numbers[3];
    return mv_label_set_color(&row->label, numbers, 255);
}

static bool parse_snap(mv_line_cursor line, entry *row) {
    double numbers[SNAP_NUMBERS];
    if (mv_line_take_numbers(&line, numbers, SNAP_NUMBERS) < SNAP_NUMBERS)
        return false;
    row->name = line.start;
    row->name_end = line.end;
    drop_quotes(row, '"');
    row->label.is_hidden = numbers[4] == 0 || numbers[5] == 0;
    numbers[3] *= 255;
    return mv_label_set_color(&row->label, numbers, 255);
}

static bool parse_name(mv_line_cursor line, entry *row) {
    row->name = line.start;
    row->name_end = line.end;
    drop_quotes(row, '"');
    return true;
}

static bool parse_color_and_name(mv_line_cursor line, entry *row, double scale) {
    double numbers[4] = {[3] = 255};
    if (mv_line_take_numbers(&line, numbers, 3) < 3)
        return false;
    for (int c = 0; c < 3; c++)
        numbers[c] *= scale;
    return parse_name(line, row) && mv_label_set_color(&row->label, numbers, 255);
}

static bool parse_fsl(mv_line_cursor line, entry *row) {
    return parse_color_and_name(line, row, 255);
}

static bool parse_fsl_bytes(mv_line_cursor line, entry *row) {
    return parse_color_and_name(line, row, 1);
}

/* Parses a name of one word, followed by a numeric code that is not the label's number. */
static bool parse_coded_name(mv_line_cursor line, entry *row) {
    int64_t code;
    row->name = line.start;
    row->name_end = mv_line_take_word(&line);
    return (mv_line_take_integer(&line, &code) && line.start == line.end) || !row->label.number;
}

typedef struct {
    bool (*parse)(mv_line_cursor line, entry *row);
    const char *layout; /* describes a line, for messages */
    /* In order: an underscore in a name means a space; the first of two lines with one number wins;
     * a line that does not parse is not fatal. */
    bool has_spaces_as_underscores, keeps_first, allows_other_lines;
} dialect;

static const dialect slicer = {
    parse_slicer, "a label's number, its name, and red, green, blue and opacity in 0..255",
    .has_spaces_as_underscores = true};
static const dialect freesurfer = {
    parse_freesurfer, "a label's number, its name, and red, green, blue and transparency in 0..255",
    .keeps_first = true, .allows_other_lines = true};
static const dialect fsl = {
    parse_fsl, .layout = "a label's number, red, green and blue in 0..1, and its name"};
static const dialect fsl_bytes = {
    parse_fsl_bytes, .layout = "a label's number, red, green and blue in 0..255, and its name"};
static const dialect snap = {
    parse_snap, .layout = "a label's number, red, green and blue in 0..255, opacity in "
                          "0..1, two switches of 0 or 1, and its name in quotes"};
static const dialect names = {parse_name, .layout = "a label's number, a space and its name"};
static const dialect coded_names = {parse_coded_name,
                                    .layout = "a label's number, its name and a code"};

/* Counts for detecting the dialect: `all` is the number of lines that start with a number, and the
 * other fields count those among them that have some trait. */
typedef struct {
    size_t all, worded, snap, fsl, colored, short_colored, uncoded;
    size_t bytes;  /* FSL-like lines with a colour component above 1 */
    size_t opaque; /* coloured lines whose last columns do not suit FreeSurfer */
} line_counts;

static void count_line(line_counts *counts, mv_line_cursor line, entry row, entry *previous) {
    double numbers[5];
    mv_line_cursor rest = line;
    int leading = 0;
    bool is_above_one = false;
    for (; mv_line_take_numbers(&rest, numbers, 1); leading++)
        is_above_one |= numbers[0] > 1;
    bool has_word = rest.start < rest.end && *rest.start != '#';
    counts->all++;
    counts->worded += has_word;
    counts->snap += leading >= 4 && has_word;
    counts->fsl += leading == 3 && has_word;
    counts->bytes += leading == 3 && has_word && is_above_one;
    int count = line.start < line.end ? take_name_and_numbers(line, &row, numbers) : 0;
    bool has_tissue = count == 5 && numbers[4] <= MAX_TISSUE_TYPES;
    counts->colored += count >= 3;
    counts->opaque +=
        count >= 4 && row.label.number > 0 && !has_tissue && (count != 4 || numbers[3] != 0);
    counts->short_colored += count == 3;
    /* In "Layer 1", "Layer 2" the number belongs to the name. */
    bool is_coded = parse_coded_name(line, &row);
    size_t length = (size_t)(row.name_end - row.name);
    counts->uncoded +=
        !is_coded || (previous->name && strncmp(row.name, previous->name, length + 1) == 0);
    *previous = row;
}

/* Returns the dialect that most lines fit, or NULL if the text is not a table. */
static const dialect *dialect_of(const char *text) {
    line_counts counts = {0};
    entry row = {0}, previous = {0};
    for (mv_line_cursor line = {.rest = text}; mv_line_next_nonblank(&line, "#");) {
        mv_line_cursor rest = line;
        if (mv_line_take_integer(&rest, &row.label.number))
            count_line(&counts, rest, row, &previous);
    }
    if (counts.snap && 2 * counts.snap >= counts.all)
        return &snap;
    if (counts.fsl && 2 * counts.fsl >= counts.all)
        return 2 * counts.bytes > counts.fsl ? &fsl_bytes : &fsl;
    /* The sixth column is opacity to Slicer, and transparency to FreeSurfer. */
    if (counts.colored && 2 * counts.colored >= counts.all)
        return counts.opaque || counts.short_colored == counts.colored ||
                       mv_has_heading(text, "Color table file")
                   ? &slicer
                   : &freesurfer;
    return !counts.worded ? NULL : counts.uncoded ? &names : &coded_names;
}

static char *terminate_name(char *text, const entry *row, bool has_spaces_as_underscores) {
    char *name = text + (row->name - text);
    name[row->name_end - row->name] = '\0';
    for (char *c = name; has_spaces_as_underscores && (c = strchr(c, '_'));)
        *c = ' ';
    return name[strspn(name, " ")] ? name : NULL;
}

static void reverse(mv_label_table *table) {
    for (size_t i = 0; i < table->count / 2; i++) {
        mv_label label = table->labels[i];
        table->labels[i] = table->labels[table->count - 1 - i];
        table->labels[table->count - 1 - i] = label;
    }
}

bool mv_read_label_lines(mv_label_table *table, mv_error *error) {
    const dialect *kind = dialect_of(table->text);
    mv_line_cursor line = {.rest = table->text};
    if (!kind)
        return mv_line_next_nonblank(&line, "#")
                   ? mv_line_expected(
                         &line,
                         "a label table of Slicer, FreeSurfer, ITK-SNAP, FSL or MRIcron: "
                         "lines such as '1 liver 221 130 101 255', or CSV with the "
                         "columns LabelValue, Name, Color_R, Color_G and Color_B",
                         error)
                   : true;
    while (mv_line_next_nonblank(&line, "#")) {
        entry row = {0};
        mv_line_cursor rest = line;
        if (!mv_line_take_integer(&rest, &row.label.number) || !kind->parse(rest, &row)) {
            mv_line_expected(&line, kind->layout, error);
            if (!mv_label_table_skip_bad_line(table, !kind->allows_other_lines, error))
                return false;
            continue;
        }
        row.label.name = terminate_name(table->text, &row, kind->has_spaces_as_underscores);
        if (!mv_label_table_add(table, &row.label, error))
            return false;
    }
    /* A file of prose may have a line or two that start with a number, but none that end in a
     * colour. */
    table->is_recognised =
        (kind != &names && kind != &coded_names) || table->count > table->bad_count;
    if (kind->keeps_first)
        reverse(table);
    return true;
}
