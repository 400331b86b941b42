#include "suite/baseline/settings.h"

#include <string.h>

#include "core/file.h"
#include "core/limits.h"

static const char *unquoted(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static void read_settings(const char *path, json_t *settings)
{
    AUTO_TEXT struct text file = {0};
    AUTO_STRLIST struct strlist lines = {0};
    struct error ignored;
    int rc = file_read_text(path, LIMIT_LIST_FILE_BYTES, &file, &ignored);
    if (rc == 0 || rc == -EILSEQ) /* systemd too reads past a comment in another encoding */
        strlist_split(&lines, text_string(&file), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *equals = strchr(lines.items[i], '=');
        if (!equals)
            continue;
        *equals = '\0';
        doc_set_str(settings, text_trim(lines.items[i]), unquoted(text_trim(equals + 1)));
    }
}

static void take_unset(json_t *options, const char *key, const char *value)
{
    if (!doc_get(options, key) && *value)
        doc_set_str(options, key, value);
}

void settings_find_store(const char *const *files, json_t *options)
{
    if (doc_get(options, "state_dir"))
        return;
    json_auto_t *settings = json_object();
    for (; *files; files++)
        read_settings(*files, settings);
    take_unset(options, "metrics_file", doc_str(settings, "HWCEIL_METRICS_FILE", ""));
    take_unset(options, "state_dir", doc_str(settings, "HWCEIL_STATE_DIR", ""));
    take_unset(options, "state_dir", BASELINE_STATE_DIR);
}
