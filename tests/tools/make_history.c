/* make_history DIR RUNS DOCUMENT: fills a state folder with daily copies of one stored run. */
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/random.h"
#include "suite/baseline/store.h"

static void add_noise(const struct tracked_rate *figure, void *seed)
{
    double rate = figure->bytes_per_second * (0.97 + 0.06 * random_unit(seed));
    json_array_set_new(figure->part, figure->field, json_integer((json_int_t)rate));
}

int main(int argc, char **argv)
{
    json_auto_t *doc = argc == 4 ? json_load_file(argv[3], 0, NULL) : NULL;
    json_auto_t *original = json_incref(doc_get(doc, "summary"));
    AUTO_STORE struct store store = STORE_INIT;
    struct error err = {.text = "usage: make_history DIR RUNS DOCUMENT"};
    int rc = original ? store_open(&store, argv[1], STORE_CREATE, &err) : -EINVAL;
    uint64_t seed = 1;
    for (long left = rc == 0 ? strtol(argv[2], NULL, 10) : 0; left > 0 && rc == 0; left--) {
        time_t when = time(NULL) - left * 86400;
        json_t *summary = json_deep_copy(original);
        history_each_figure(summary, add_noise, &seed);
        doc_set_int(summary, "time", when);
        doc_set_str(summary, "started", clock_format_date(when).text);
        doc_set_str(doc, "started", clock_format_date(when).text);
        doc_set(doc, "summary", summary);
        AUTO_FREE char *name = NULL;
        uint64_t bytes = 0;
        rc = store_add(&store, doc, &name, &bytes, &err);
    }
    if (rc < 0)
        fprintf(stderr, "%s\n", err.text);
    return rc < 0;
}
