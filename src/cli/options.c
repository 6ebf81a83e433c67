#include "cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/guard.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "renderer/context.h"
#include "scene/keys.h"

enum { FIRST_LONG = 256, MAX_SHARDS = 1000000000 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): this order suits the table
typedef struct option_row {
    const char *name;
    char letter;
    const char *value; /* as --help shows it; NULL for a switch */
    bool (*read)(const struct option_row *row, const char *text, void *field, mv_error *error);
    size_t offset; /* of the field in mv_options that `read` fills */
    const char *help;
    int low, high; /* the bounds of a number */
    int only_for;  /* the kinds of command that take the option; 0 for all */
} option_row;

#define OPTION_READER(name)                                                                        \
    static bool name(const option_row *row __attribute__((unused)),                                \
                     const char *text __attribute__((unused)), void *field,                        \
                     mv_error *error __attribute__((unused)))

OPTION_READER(set_true) {
    *(bool *)field = true;
    return true;
}

OPTION_READER(read_path) {
    *(const char **)field = text;
    return *text || mv_fail(error, "the name is empty");
}

/* A second --root is refused, since it might be a file's name that a shell wildcard brought in. */
OPTION_READER(read_root) {
    return *(const char **)field ? mv_fail(error, "it is given twice")
                                 : read_path(row, text, field, error);
}

/* Reads a number within the row's bounds, and returns what follows it; else NULL. */
static const char *scan_int(const option_row *row, const char *text, int *number) {
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || value < row->low || value > row->high)
        return NULL;
    *number = (int)value;
    return end;
}

OPTION_READER(read_int) {
    const char *end = scan_int(row, text, field);
    return (end && !*end) || mv_fail(error, "expected a whole number from %d to %d, found '%s'",
                                     row->low, row->high, text);
}

OPTION_READER(read_size) {
    const char *end = scan_int(row, text, field);
    end = end && *end && strchr("xX,", *end) ? scan_int(row, end + 1, (int *)field + 1) : NULL;
    return (end && !*end) || mv_fail(error, "expected WIDTHxHEIGHT, each from %d to %d, found '%s'",
                                     row->low, row->high, text);
}

OPTION_READER(read_backend) {
    return mv_choose_backend(text, field, error);
}

OPTION_READER(read_kinds) {
    mv_stated_kinds *kinds = field;
    for (const char *rest = text;; rest++) {
        char name[32];
        size_t length = strcspn(rest, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, rest);
        if (kinds->count == MV_COUNT(kinds->of_file))
            return mv_fail(error, "it names more than %zu kinds", kinds->count);
        int kind;
        if (!mv_names_choose(mv_choice_names(&mv_data_kinds), mv_data_kinds.kind, name, &kind,
                             error))
            return false;
        kinds->of_file[kinds->count++] = (mv_data_kind)kind;
        if (!*(rest += length))
            return true;
    }
}

OPTION_READER(read_binding) {
    static const char *const names[] = {"auto", "refs", "objects"};
    return mv_names_choose(MV_NAMES(names), "binding", text, field, error);
}

/* Reads a number of bytes. The suffixes K, M, G and T, perhaps followed by iB or B, are powers of
 * 1024. */
OPTION_READER(read_bytes) {
    static const char prefixes[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    end += *end == ' ';
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        bytes = ldexp(bytes, 10 * (int)(prefix + 1 - prefixes));
        end += 1 + (end[1] == 'i');
    }
    if (!(bytes >= 1 && bytes < 1e18) || (*end && strcasecmp(end, "B") != 0))
        return mv_fail(error, "expected an amount such as 512M or 4G, found '%s'", text);
    *(size_t *)field = (size_t)bytes;
    return true;
}

OPTION_READER(read_set) {
    return mv_overrides_add(field, text, error);
}

OPTION_READER(read_shard) {
    mv_shard *shard = field;
    const char *end = scan_int(row, text, &shard->index);
    end = end && *end == '/' ? scan_int(row, end + 1, &shard->count) : NULL;
    return (end && !*end && shard->index < shard->count) ||
           mv_fail(error, "expected I/N with I from 0 to N - 1, such as 0/8, found '%s'", text);
}

OPTION_READER(read_devices) {
    mv_job_options *job = field;
    job->names_devices = true;
    job->device_count = job->devices[0] = 0;
    if (strcasecmp(text, "all") == 0)
        return true;
    for (const char *at = text; at && job->device_count < MV_MAX_DEVICES;) {
        at = scan_int(row, at, &job->devices[job->device_count++]);
        if (at && !*at)
            return true;
        at = at && *at == ',' ? at + 1 : NULL;
    }
    return mv_fail(error, "expected all, or up to %d numbers from %d to %d such as 0,1; found '%s'",
                   MV_MAX_DEVICES, row->low, row->high, text);
}

/* As scan_int. */
static const char *scan_double(const option_row *row, const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end > text && *number >= row->low && *number <= row->high ? end : NULL;
}

OPTION_READER(read_double) {
    const char *end = scan_double(row, text, field);
    return (end && !*end) ||
           mv_fail(error, "expected a number from %d to %d, found '%s'", row->low, row->high, text);
}

OPTION_READER(read_pixels) {
    mv_tolerance *tolerance = field;
    const char *end = scan_double(row, text, &tolerance->pixels);
    tolerance->is_percentage = end && *end == '%';
    return (end && !end[tolerance->is_percentage]) ||
           mv_fail(error, "expected a count such as 20, or a share such as 0.1%%, found '%s'",
                   text);
}

#define FOR_PICTURES .only_for = MV_FOR_PICTURES
#define FOR_SCENES .only_for = MV_FOR_PICTURES | MV_FOR_VIEW
#define FOR_COMPARING .only_for = MV_FOR_COMPARE | MV_FOR_TEST
#define FIELD(member) offsetof(mv_options, member)

static const option_row rows[] = {
    {"output", 'o', "FILE", read_path, FIELD(output),
     .help = "the PNG; may hold {name}, {dir}, {frame} and columns", FOR_SCENES},
    {"set", 0, "PATH=VALUE", read_set, FIELD(job.set),
     .help = "change the scene, as in camera.azimuth=40"},
    {"as", 0, "KIND", read_kinds, FIELD(job.kinds),
     .help = "ct, mr, pet, labels, stat, fluorescence, em or field", FOR_SCENES},
    {"size", 0, "WxH", read_size, FIELD(job.size), "the picture's size, in place of the scene's", 1,
     .high = MV_MAX_PICTURE_SIDE},
    {"turntable", 0, "N", read_int, FIELD(job.turntable), "draw N frames of a full turn", 1,
     .high = MV_MAX_FRAMES},
    {"sheet", 0, NULL, set_true, FIELD(job.is_sheet),
     .help = "a check sheet: the 3D view and three rows of slices", FOR_SCENES},
    {"table", 0, "FILE", read_path, FIELD(table),
     .help = "a job for each row of a CSV; {column} is its cell", FOR_PICTURES},
    {"each", 0, NULL, set_true, FIELD(is_each),
     .help = "a job for each volume, as the scene's first", FOR_PICTURES},
    {"shard", 0, "I/N", read_shard, FIELD(shard), "take every Nth job, from job I (0-based)", 0,
     .high = MAX_SHARDS},
    {"skip-existing", 0, NULL, set_true, FIELD(skips_existing),
     .help = "leave out the jobs whose PNG is up to date", FOR_PICTURES},
    {"root", 0, "DIR", read_root, FIELD(root),
     .help = "let scenes, job lists and headers name only files in DIR"},
    {"quiet", 'q', NULL, set_true, FIELD(is_quiet), .help = "show no progress"},
    {"backend", 0, "NAME", read_backend, FIELD(job.backend),
     .help = "auto (whichever should finish first), cuda or cpu"},
    {"exact", 0, NULL, set_true, FIELD(job.is_exact), .help = "the CPU's pixels on the GPU too"},
    {"threads", 0, "N", read_int, FIELD(threads), "CPU threads (default: all usable cores)", 1,
     .high = MV_MAX_THREADS},
    {"device", 0, "N[,N...]|all", read_devices, FIELD(job),
     "which GPUs share the jobs (default: 0)", 0, .high = 1023},
    {"binding", 0, "NAME", read_binding, FIELD(job.options.binding),
     .help = "auto, refs (texture references) or objects"},
    {"max-device-memory", 0, "SIZE", read_bytes, FIELD(job.options.max_device_bytes),
     .help = "such as 4G; a larger scene is drawn in passes"},
    {"volume-cache", 0, "SIZE", read_bytes, FIELD(cache_bytes),
     .help = "memory for volumes that later jobs may name again"},
    {"stats", 0, "FILE", read_path, FIELD(stats), .help = "write times and memory as JSON",
     FOR_PICTURES},
    {"html", 0, "FILE", read_path, FIELD(html), .help = "write a page to leaf through the pictures",
     .only_for = MV_FOR_PICTURES | MV_FOR_TEST},
    {"depfile", 0, "FILE", read_path, FIELD(depfile),
     .help = "write each picture's inputs as a rule for Make", FOR_PICTURES},
    {"print-scene", 0, NULL, set_true, FIELD(prints_scene),
     .help = "print the scene with its automatic values, and stop", FOR_PICTURES},
    {"json", 0, NULL, set_true, FIELD(wants_json),
     .help = "print JSON; for pictures and tests, a line for each"},
    {"emit-kernel", 0, "FILE", read_path, FIELD(emit_kernel),
     .help = "write the scene's CUDA source (PTX for *.ptx) and stop", FOR_PICTURES},
    {"no-skip", 0, NULL, set_true, FIELD(job.never_skips),
     .help = "march through empty space too: slower, same pixels"},
    {"max-difference", 0, "D", read_double, FIELD(tolerance.difference),
     "compare, test: let pixels be off by D of 255", 0, 255, FOR_COMPARING},
    {"max-pixels", 0, "N[%]", read_pixels, FIELD(tolerance),
     "compare, test: let so many be off by more", 0, INT32_MAX, FOR_COMPARING},
    {"min-psnr", 0, "DB", read_double, FIELD(tolerance.psnr), "compare, test: the least PSNR", 0,
     1000, FOR_COMPARING},
    {"min-ssim", 0, "S", read_double, FIELD(tolerance.ssim), "compare, test: the least SSIM", -1, 1,
     FOR_COMPARING},
    {"diff", 0, "FILE", read_path, FIELD(diff),
     .help = "compare: write a picture of the difference", .only_for = MV_FOR_COMPARE},
    {"update", 0, NULL, set_true, FIELD(updates), .help = "test: rewrite the references",
     .only_for = MV_FOR_TEST},
    {"junit", 0, "FILE", read_path, FIELD(junit), .help = "test: write JUnit XML",
     .only_for = MV_FOR_TEST},
    {"results", 0, "DIR", read_path, FIELD(results),
     .help = "test: write failed pictures and their differences", .only_for = MV_FOR_TEST},
    {"port", 0, "N", read_int, FIELD(port), "view: the port (default: any that is free)", 0, 65535,
     .only_for = MV_FOR_VIEW},
    {"no-browser", 0, NULL, set_true, FIELD(skips_browser), .help = "view: only print the address",
     .only_for = MV_FOR_VIEW},
    {"help", 'h', NULL, set_true, FIELD(wants_help), .help = "show this and stop"},
    {"version", 'V', NULL, set_true, FIELD(wants_version), .help = "show the version and stop"},
};

_Static_assert(MV_COUNT(rows) <= 64, "mv_options.given has a bit for each");

bool mv_options_suit(const mv_options *options, int kind, mv_error *error) {
    static const char *const restrictions[] = {
        [MV_FOR_PICTURES] = "not for compare, test or view",
        [MV_FOR_PICTURES | MV_FOR_VIEW] = "not for compare or test",
        [MV_FOR_VIEW] = "only for mvrender view",
        [MV_FOR_COMPARE] = "only for mvrender compare",
        [MV_FOR_TEST] = "only for mvrender test",
        [MV_FOR_PICTURES | MV_FOR_TEST] = "not for compare or view",
        [MV_FOR_COMPARE | MV_FOR_TEST] = "only for mvrender compare and mvrender test",
    };
    for (size_t i = 0; i < MV_COUNT(rows); i++)
        if (options->given >> i & 1 && rows[i].only_for && !(rows[i].only_for & kind))
            return mv_fail(error, "--%s is %s", rows[i].name, restrictions[rows[i].only_for]);
    return true;
}

void mv_print_help(FILE *to) {
    fputs("Ray-casts overlapping volumes into a PNG.\n\n"
          "Usage:\n"
          "  mvrender SCENE.json -o OUT.png      - is standard input or output\n"
          "  mvrender SCENE.json --turntable 36 -o 'frames/{frame}.png'\n"
          "  mvrender A.nrrd B.nii.gz -o OUT.png a quick look at volumes together\n"
          "  mvrender *.json -o 'out/{name}.png' many scenes in one process\n"
          "  mvrender SCENE.json --each sub-*/T1.nii.gz -o 'qc/{dir}.png'\n"
          "  mvrender T1.nii.gz SEG.nii.gz --sheet -o QC.png\n"
          "  mvrender SCENE.json --table participants.tsv -o 'qc/{participant_id}.png'\n"
          "  mvrender view SCENE.json            find the picture in a browser, and save it\n"
          "  mvrender batch JOBS.jsonl           a job a line: scene, output and set\n"
          "  mvrender compare A.png B.png        how two pictures differ\n"
          "  mvrender test DIR... [--update]     each DIR/x.json against DIR/x.png\n"
          "  mvrender check SCENE.json           find its errors without drawing\n"
          "  mvrender info FILE [--json]         size, type, placement and values\n"
          "  mvrender presets                    the built-in transfer functions\n"
          "  mvrender devices                    what this machine can draw on\n\n"
          "The smallest scene is {\"volumes\": [{\"file\": \"head.nii.gz\"}]}.\n\n"
          "Options:\n",
          to);
    for (size_t i = 0; i < MV_COUNT(rows); i++) {
        char usage[64];
        snprintf(usage, sizeof usage, "--%s %s", rows[i].name, rows[i].value ? rows[i].value : "");
        if (rows[i].letter)
            fprintf(to, "  -%c, %-26s%s\n", rows[i].letter, usage, rows[i].help);
        else
            fprintf(to, "      %-26s%s\n", usage, rows[i].help);
    }
    fputs("\nEnvironment:\n"
          "  MVRENDER_ISA      the CPU's instruction set: generic, avx2 or avx512\n"
          "  MVRENDER_CACHE    the folder for compiled kernels (default: ~/.cache/mvrender)\n"
          "  MVRENDER_TOOLKIT  the folders with CUDA's libnvrtc, in place of the usual ones\n\n"
          "Exit codes: 0 done; 1 pictures differ; 2 the command line, the scene or a file\n"
          "is wrong; 3 the machine failed the job (memory, device, disk). Many jobs give the\n"
          "highest of theirs.\n",
          to);
}

static const option_row *row_of(int code) {
    for (size_t i = 0; i < MV_COUNT(rows); i++)
        if (code && (code == rows[i].letter || code == FIRST_LONG + (int)i))
            return &rows[i];
    return NULL;
}

static bool fail_option(int code, const char *argument, mv_error *error) {
    const option_row *row = row_of(optopt);
    if (row)
        return mv_fail(error, "--%s %s", row->name,
                       code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return mv_fail(error, "unknown option '-%c'; see mvrender --help", optopt);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument + 2, "="), argument + 2);
    const char *nearest = mv_names_nearest(MV_NAMES(rows), name);
    return nearest ? mv_fail(error, "unknown option '--%s'; did you mean '--%s'?", name, nearest)
                   : mv_fail(error, "unknown option '--%s'; see mvrender --help", name);
}

/* The table is one of the paths that the user typed. */
static bool set_root(const mv_options *options, mv_error *error) {
    size_t count = (size_t)options->argument_count;
    char **typed = (char **)mv_alloc(count + 1, sizeof *typed, error);
    for (size_t i = 0; typed && i <= count; i++)
        typed[i] = i < count ? options->arguments[i] : (char *)options->table;
    bool ok = typed && mv_guard_set_root(options->job.options.context.shared.guard, options->root,
                                         typed, count + (options->table != NULL), error);
    free((void *)typed);
    return ok || mv_error_context(error, "--root %s", options->root);
}

/* Most volumes of a long run are never named again, so the cache's default size is modest. */
static bool create_context(mv_options *options, mv_error *error) {
    size_t quarter = mv_available_bytes() / 4, most = (size_t)2 << 30;
    size_t cache_bytes = options->cache_bytes ? options->cache_bytes
                         : quarter < most     ? quarter
                                              : most;
    mv_context *context = &options->job.options.context;
    if (!mv_context_create(context, cache_bytes, error))
        return false;
    if (!options->cache_bytes)
        mv_volume_cache_allow_growth(context->shared.cache, 2 * quarter);
    context->threads = options->threads;
    context->log_fn = mv_print_warning_once;
    return !options->root || set_root(options, error);
}

static bool read_option(mv_options *options, int code, const char *argument, mv_error *error) {
    const option_row *row = row_of(code);
    if (!row)
        return fail_option(code, argument, error);
    options->given |= (uint64_t)1 << (row - rows);
    return row->read(row, optarg, (char *)options + row->offset, error) ||
           mv_error_context(error, "--%s", row->name);
}

bool mv_options_parse(mv_options *options, int argc, char **argv, mv_error *error) {
    *options =
        (mv_options){.job.device_count = 1,
                     .threads = mv_usable_cores(),
                     .tolerance = {.difference = NAN, .pixels = NAN, .psnr = NAN, .ssim = NAN}};
    struct option longs[MV_COUNT(rows) + 1] = {{0}};
    char letters[2 * MV_COUNT(rows) + 2] = ":";
    for (size_t i = 0, used = 1; i < MV_COUNT(rows); i++) {
        longs[i] = (struct option){rows[i].name, rows[i].value ? required_argument : no_argument,
                                   NULL, FIRST_LONG + (int)i};
        if (rows[i].letter)
            letters[used++] = rows[i].letter;
        if (rows[i].letter && rows[i].value)
            letters[used++] = ':';
    }
    /* The options after a wrong one are read too, so that main knows of any old report to remove.
     */
    bool ok = true;
    mv_error later;
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;)
        ok &= read_option(options, code, argv[optind - 1], ok ? error : &later);
    options->arguments = argv + optind;
    options->argument_count = argc - optind;
    return ok && (options->wants_help || options->wants_version ||
                  (mv_read_environment(&options->job.options, options->cache, error) &&
                   create_context(options, error)));
}

void mv_options_release(mv_options *options) {
    cJSON_Delete(options->job.set);
    mv_context_release(&options->job.options.context);
    options->job.set = NULL;
}
