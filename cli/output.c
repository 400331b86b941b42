#include "cli/output.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/file.h"
#include "report/render/render.h"
#include "result/file.h"

const struct opt_row cli_output_options[] = {
    {"json", OPT_FLAG, "print exactly one JSON document, also after an error or an interrupt",
     .flags = OPT_LOCAL},
    {"output", OPT_TEXT,
     "also write FILE, by its extension: .json .html .md .csv .prom; may be repeated",
     .letter = 'o', .value = "FILE", .flags = OPT_LOCAL | OPT_REPEATS},
    {"redact", OPT_FLAG, "replace host names, paths, serial numbers and addresses with pseudonyms",
     .flags = OPT_LOCAL},
    {"quiet", OPT_FLAG, "show no progress", .letter = 'q', .flags = OPT_LOCAL},
    {0},
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Not setlocale: the process stays in the C locale, so that numbers and letters read the same. */
static bool locale_is_utf8(void)
{
    locale_t users = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!users)
        return false;
    bool utf8 = text_equal(nl_langinfo_l(CODESET, users), "UTF-8");
    freelocale(users);
    return utf8;
}

static struct render_style style_of(const struct invocation *inv)
{
    return (struct render_style){
        .colour = isatty(STDOUT_FILENO) && !variable("NO_COLOR") && variable("TERM") &&
                  !text_equal(variable("TERM"), "dumb"),
        .unicode = locale_is_utf8(),
        .saved = text_equal(inv->command->name, "report"),
    };
}

int output_check(struct invocation *inv)
{
    EACH(file, inv->options->files.output) {
        enum render_format format;
        int rc = render_format_of(file, &format, &inv->err);
        if (rc == 0)
            rc = file_check_writable(file, &inv->err);
        if (rc < 0)
            return rc;
    }
    return 0;
}

int output_write_files(struct invocation *inv)
{
    int result = 0;
    EACH(file, inv->options->files.output) {
        AUTO_TEXT struct text text = {0};
        struct error err;
        enum render_format format;
        int rc = render_format_of(file, &format, &err);
        if (rc == 0) {
            render_result(inv->result, format, style_of(inv), &text);
            rc = file_write_atomic(file, text.data, text.length, 0666, &err);
        }
        if (rc < 0) {
            cli_notice("%s", err.text);
            result = rc;
        }
    }
    return result;
}

int output_print(struct invocation *inv)
{
    if (inv->options->files.json)
        return result_print(inv->result, STDOUT_FILENO);
    AUTO_TEXT struct text text = {0};
    render_result(inv->result, RENDER_TERMINAL, style_of(inv), &text);
    return file_write_all(STDOUT_FILENO, text.data, text.length);
}
