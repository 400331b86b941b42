/* make_history DIR RUNS DOCUMENT: fills a state folder with daily copies of one stored run. */
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/random.h"
#include "suite/baseline/store.h"

int main(int argc, char **argv)
{
    json_auto_t *doc = argc == 4 ? json_load_file(argv[3], 0, NULL) : NULL;
    const json_t *original = json_object_get(doc, "summary");
    AUTO_STORE struct store store = STORE_INIT;
    struct result result = {0};
    struct error err = {.text = "usage: make_history DIR RUNS DOCUMENT"};
    int rc = original ? result_from_json(doc, &result, &err) : -EINVAL;
    if (rc == 0)
        rc = store_open(&store, argv[1], STORE_CREATE, &err);
    uint64_t seed = 1;
    for (long left = rc == 0 ? strtol(argv[2], NULL, 10) : 0; left > 0 && rc == 0; left--) {
        time_t when = time(NULL) - left * 86400;
        rc = run_summary_from_json(original, &result.summary, &err);
        for (struct tracked_rate figure = {0}; history_next_figure(&result.summary, &figure);)
            *figure.bytes_per_second *= 0.97 + 0.06 * random_unit(&seed);
        result.summary.outcome.time = (uint64_t)when;
        result.summary.outcome.started = result.started = arena_text(clock_format_date(when).text);
        if (rc == 0)
            rc = store_add(&store, &result, &err);
    }
    if (rc < 0)
        fprintf(stderr, "%s\n", err.text);
    return rc < 0;
}
