#include "cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cpu/isa.h"

enum { FIRST_LONG = 256, MOST_FRAMES = 1000000 };

typedef struct option_row {
    const char *name;
    char letter;
    const char *value; /* as --help shows it; NULL for a switch */
    bool (*read)(const struct option_row *row, const char *text, void *field, mv_error *error);
    size_t offset;
    const char *help;
    int low, high;
} option_row;

#define OPTION_READER(name)                                                                        \
    static bool name(const option_row *row __attribute__((unused)),                                \
                     const char *text __attribute__((unused)), void *field,                        \
                     mv_error *error __attribute__((unused)))

OPTION_READER(set_true) {
    *(bool *)field = true;
    return true;
}

OPTION_READER(set_false) {
    *(bool *)field = false;
    return true;
}

OPTION_READER(read_path) {
    *(const char **)field = text;
    return *text || mv_fail(error, "the name is empty");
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
    static const char *const names[] = {"auto", "cuda", "cpu"};
    return mv_names_choose(MV_NAMES(names), "back end", text, field, error);
}

OPTION_READER(read_binding) {
    static const char *const names[] = {"auto", "refs", "objects"};
    return mv_names_choose(MV_NAMES(names), "binding", text, field, error);
}

/* Bytes, or with K, M, G or T (and perhaps iB or B) powers of 1024. */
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

#define FIELD(member) offsetof(mv_options, member)

static const option_row rows[] = {
    {"output", 'o', "FILE", read_path, FIELD(job.output),
     .help = "the PNG to write; may hold {name}, {dir} and {frame}"},
    {"size", 0, "WxH", read_size, FIELD(job.size), "the picture's size, in place of the scene's", 1,
     MV_MAX_PICTURE_SIDE},
    {"turntable", 0, "N", read_int, FIELD(job.frames), "draw N frames of a full turn", 1,
     MOST_FRAMES},
    {"backend", 0, "NAME", read_backend, FIELD(job.backend),
     .help = "auto (the GPU where one works), cuda or cpu"},
    {"exact", 0, NULL, set_true, FIELD(job.is_exact), .help = "the CPU's pixels on the GPU too"},
    {"threads", 0, "N", read_int, FIELD(job.options.threads),
     "CPU threads (default: all usable cores)", 1, MV_MAX_THREADS},
    {"device", 0, "N", read_int, FIELD(job.options.device), "which GPU (default: 0)", 0, 1023},
    {"binding", 0, "NAME", read_binding, FIELD(job.options.binding),
     .help = "auto, refs (texture references) or objects"},
    {"max-device-memory", 0, "SIZE", read_bytes, FIELD(job.options.max_device_bytes),
     .help = "such as 4G; a larger scene is drawn in passes"},
    {"stats", 0, "FILE", read_path, FIELD(stats), .help = "write times and memory as JSON"},
    {"print-scene", 0, NULL, set_true, FIELD(prints_scene),
     .help = "print the scene with its automatic values, and stop"},
    {"json", 0, NULL, set_true, FIELD(wants_json), .help = "for info: print JSON"},
    {"emit-kernel", 0, "FILE", read_path, FIELD(emit_kernel),
     .help = "write the scene's CUDA source (PTX for *.ptx) and stop"},
    {"no-skip", 0, NULL, set_false, FIELD(job.skips),
     .help = "march through empty space too: slower, same pixels"},
    {"help", 'h', NULL, set_true, FIELD(wants_help), .help = "show this and stop"},
    {"version", 'V', NULL, set_true, FIELD(wants_version), .help = "show the version and stop"},
};

void mv_print_help(FILE *to) {
    fputs("Ray-casts overlapping volumes into a PNG.\n\n"
          "Usage:\n"
          "  mvrender SCENE.json -o OUT.png      - is standard input or output\n"
          "  mvrender SCENE.json --turntable 36 -o 'frames/{frame}.png'\n"
          "  mvrender A.nrrd B.nii.gz -o OUT.png a quick look at volumes together\n"
          "  mvrender info FILE [--json]         size, type, placement and values\n"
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
          "  MVRENDER_ISA    the CPU's instruction set: generic, avx2 or avx512\n"
          "  MVRENDER_CACHE  the folder for compiled kernels (default: ~/.cache/mvrender)\n\n"
          "Exit codes: 0 done; 2 the command line, the scene or a file is wrong;\n"
          "3 the machine failed the job (memory, device, disk).\n",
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

static const char *from_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool read_environment(mv_options *options, mv_error *error) {
    const char *own = from_environment("MVRENDER_CACHE"), *xdg = from_environment("XDG_CACHE_HOME");
    const char *root = own ? own : xdg ? xdg : from_environment("HOME");
    if (root) {
        snprintf(options->cache, sizeof options->cache, "%s%s", root,
                 own   ? ""
                 : xdg ? "/mvrender"
                       : "/.cache/mvrender");
        options->job.options.cache = options->cache;
    }
    mv_isa isa;
    options->job.options.isa = from_environment("MVRENDER_ISA");
    return mv_choose_isa(options->job.options.isa, &isa, error) ||
           mv_context(error, "MVRENDER_ISA");
}

bool mv_options_parse(mv_options *options, int argc, char **argv, mv_error *error) {
    *options =
        (mv_options){.job = {.frames = 1, .skips = true, .options.threads = mv_usable_cores()}};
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
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        const option_row *row = row_of(code);
        if (!row)
            return fail_option(code, argv[optind - 1], error);
        if (!row->read(row, optarg, (char *)options + row->offset, error))
            return mv_context(error, "--%s", row->name);
    }
    options->arguments = argv + optind;
    options->argument_count = argc - optind;
    return options->wants_help || options->wants_version || read_environment(options, error);
}
