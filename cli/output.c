#include "cli/output.h"

#include <unistd.h>

#include "core/file.h"

const struct opt_row cli_output_options[] = {
    {.name = "json",
     .type = OPT_FLAG,
     .flags = OPT_LOCAL,
     .help = "print exactly one JSON document, also after an error or an interrupt"},
    {.name = "output",
     .letter = 'o',
     .type = OPT_TEXT,
     .value = "FILE",
     .flags = OPT_LOCAL | OPT_REPEATS,
     .help = "also write FILE, by its extension: .json .html .md .csv .prom; may be repeated"},
    {.name = "quiet",
     .letter = 'q',
     .type = OPT_FLAG,
     .flags = OPT_LOCAL,
     .help = "show no progress"},
    {0},
};

int output_check(struct invocation *inv)
{
    DOC_EACH(file, doc_get(inv->options, "output")) {
        int rc = file_check_writable(json_string_value(file), &inv->err);
        if (rc < 0)
            return rc;
    }
    return 0;
}

int output_write_files(struct invocation *inv)
{
    int result = 0;
    DOC_EACH(file, doc_get(inv->options, "output")) {
        AUTO_TEXT struct text text = {0};
        struct error err;
        doc_dump(inv->doc, true, &text);
        int rc = file_write_atomic(json_string_value(file), text.data, text.length, 0666, &err);
        if (rc < 0) {
            cli_notice("%s", err.text);
            result = rc;
        }
    }
    return result;
}

int output_print(struct invocation *inv)
{
    AUTO_TEXT struct text text = {0};
    doc_dump(inv->doc, true, &text);
    return file_write_all(STDOUT_FILENO, text.data, text.length);
}
