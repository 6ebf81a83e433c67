/* mvrender presets */
#include "transfer/presets.h"

#include "cli/commands.h"
#include "cli/json_output.h"

static bool add_presets(cJSON *list) {
    for (size_t row = 0; row < mv_presets.count; row++) {
        const mv_preset *preset = mv_preset_at(row);
        cJSON *item = mv_json_append_object(list);
        if (!item || !mv_json_add_text(item, "name", preset->name) ||
            !mv_json_add_text(item, "summary", preset->summary))
            return false;
    }
    return true;
}

static bool print_json(mv_error *error) {
    cJSON *root = cJSON_CreateObject();
    cJSON *presets = cJSON_AddArrayToObject(root, "presets");
    bool is_whole =
        presets && add_presets(presets) && mv_json_add_names(root, "color_maps", mv_color_maps);
    return mv_write_json(NULL, "-", root, is_whole, error);
}

static void print_text(void) {
    puts("Presets, for \"transfer\": \"NAME\" or \"transfer\": {\"preset\": \"NAME\", ...}");
    for (size_t row = 0; row < mv_presets.count; row++)
        printf("  %-16s%s\n", mv_preset_at(row)->name, mv_preset_at(row)->summary);
    puts("\nColour maps, for \"transfer\": {\"color\": \"NAME\"}; NAME_r is the reverse");
    for (size_t row = 0; row < mv_color_maps.count; row++)
        printf("%s%s", row ? ", " : "  ", mv_name_at(mv_color_maps, row));
    putchar('\n');
}

bool mv_command_presets(mv_options *options, mv_error *error) {
    if (options->argument_count)
        return mv_fail(error, "presets takes no arguments, found '%s'", options->arguments[0]);
    if (options->wants_json)
        return print_json(error);
    print_text();
    return true;
}
