#include "report/report.h"

#include "report/analysis.h"
#include "report/findings.h"
#include "report/judge/hardware/hardware.h"

int report_check_layout_json(const json_t *doc, const json_t *options, struct error *err)
{
    struct settings settings;
    settings_read(doc, options, &settings);
    if (!settings.layout_asked)
        return 0;
    AUTO_SURVEY struct survey survey = {0};
    AUTO_MODEL struct model model = {0};
    survey_read(doc, &survey);
    int rc = cluster_model_build(&survey, &settings, false, &model, err);
    return rc == -ENODATA ? 0 : rc;
}

static void note_quick_profile(json_t *doc)
{
    const char *command = doc_str(doc, "command", NULL);
    if (!text_equal(doc_str(doc_get(doc, "options"), "profile", NULL), "quick") ||
        !(text_equal(command, "qualify") || text_equal(command, "report")))
        return;
    doc_set_str(
        findings_add(doc, SEVERITY_INFO, "quick-profile", NULL, NULL,
                     "the quick profile is not for sign-off: its windows can fit in a "
                     "drive's write cache, and it does not load drives and network together"),
        "remedy", "For sign-off, run `hwceil qualify --profile acceptance`.");
}

/* A baseline holds each part to its own past. It does not confirm a lag behind the others. */
static void soften_peer_findings(json_t *doc)
{
    if (!text_equal(doc_str(doc, "command", NULL), "baseline run"))
        return;
    DOC_EACH(finding, doc_get(doc, "findings")) {
        const char *code = doc_str(finding, "code", NULL);
        if (text_equal(code, "slow-drive") || text_equal(code, "slow-nic"))
            doc_set_str(finding, "severity", "warn");
    }
}

static int derive(struct analysis *analysis, struct error *err)
{
    int rc = ceiling_derive(analysis, err);
    if (rc < 0)
        return rc;
    if (doc_get(analysis->doc, "ceiling"))
        what_if_derive(analysis);
    findings_derive_drives(analysis);
    findings_derive_net(analysis);
    findings_derive_requirements(analysis);
    achieved_derive(analysis);
    struct result *typed = result_of_doc(analysis->doc); /* LEGACY */
    hardware_findings(typed);
    doc_replace(analysis->doc, typed); /* LEGACY */
    note_quick_profile(analysis->doc);
    soften_peer_findings(analysis->doc);
    return 0;
}

int report_analyse_json(json_t *doc, const json_t *options, struct error *err)
{
    static const char *const results[] = {"ceiling", "no_ceiling", "what_if", "verdict"};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        json_object_del(doc, results[i]);
    findings_drop_derived_json(doc);

    struct analysis analysis = {.doc = doc};
    settings_read(doc, options, &analysis.settings);
    survey_read(doc, &analysis.survey);
    survey_judge_drives(&analysis.survey, analysis.settings.floor, true);
    survey_judge_net(&analysis.survey, analysis.settings.floor);
    int rc = derive(&analysis, err);
    model_free(&analysis.model);
    survey_free(&analysis.survey);
    if (rc < 0)
        return rc;
    findings_conclude_json(doc);
    return 0;
}

/* LEGACY: the rest of this file. */
int report_check_layout(struct result *result, const struct options *given, struct error *err)
{
    return report_check_layout_json(doc_of_result(result),
                                    given ? arena_json(options_to_json(given)) : NULL, err);
}

int report_analyse(struct result *result, const struct options *given, struct error *err)
{
    json_t *doc = doc_of_result(result);
    int rc = report_analyse_json(doc, given ? arena_json(options_to_json(given)) : NULL, err);
    *result = *result_of_doc(doc);
    return rc;
}

static void show_drive(const struct survey_node *node, const char *path, struct figure *io,
                       bool window)
{
    SURVEY_EACH_DRIVE(drive, node)
        for (size_t i = 0; text_equal(drive->path, path) && i < IO_COUNT; i++) {
            io[i].peers = drive->io[i].peers;
            io[i].peers.judged = window || !drive->io[i].jbod;
        }
}

void report_compare_peers(struct result *result)
{
    if (result->peers_compared)
        return;
    result->peers_compared = true;
    const json_t *doc = doc_of_result(result);
    struct settings settings;
    AUTO_SURVEY struct survey survey = {0};
    settings_read(doc, NULL, &settings);
    survey_read(doc, &survey);
    survey_judge_drives(&survey, settings.floor, true);
    survey_judge_net(&survey, settings.floor);
    EACH(record, result->drive)
        show_drive(survey_find(&survey, record->host), record->path, record->io, false);
    EACH(window, result->jbod)
        EACH(record, window->drives)
            show_drive(survey_find(&survey, window->host), record->path, record->io, true);
    EACH(record, result->net.nodes)
        for (size_t way = 0; way < WAY_COUNT; way++) {
            record->way[way].peers = survey_find(&survey, record->host)->nic[way].peers;
            record->way[way].peers.judged = true;
        }
}
