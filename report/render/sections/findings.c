/* Findings, gravest first. Many alike become one entry that names them all as ranges. */
#include <string.h>

#include "report/render/ranking.h"
#include "report/render/sections.h"
#include "report/render/words.h"

#define MOST_APART 3    /* like findings that are still told one by one */
#define MOST_WORDINGS 4 /* of one code; any further ones are told together */
#define MOST_EVIDENCE 8
#define MOST_MEMBER_ROWS 200

static const char *const severity_names[] = {"info", "warn", "fail"};

struct telling {
    struct page *page;
    json_t *drives;
    json_t *chassis; /* by host */
};

void findings_add_tally(struct text *out, const json_t *doc)
{
    double counts[3] = {0};
    DOC_EACH(finding, doc_get(doc, "findings"))
        counts[doc_severity(finding)]++;
    if (counts[SEVERITY_FAIL] > 0)
        words_add(out, ", ", "%s", words_count(counts[SEVERITY_FAIL], "failure").text);
    if (counts[SEVERITY_WARN] > 0)
        words_add(out, ", ", "%s", words_count(counts[SEVERITY_WARN], "warning").text);
}

/* What like findings share: the message without its figures and names. */
static char *wording_of(const json_t *finding)
{
    struct text wording = {0};
    text_add(&wording, doc_str(finding, "direction", ""));
    for (const char *word = doc_str(finding, "message", ""); *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");
        if (strcspn(word, " 0123456789/") == length)
            text_add_bytes(&wording, word, length);
        word += length;
    }
    return text_take(&wording);
}

/* {code: {wording: [finding...]}}, in order of first appearance. */
static json_t *group_findings(const json_t *doc, enum severity severity)
{
    json_t *codes = json_object();
    DOC_EACH(finding, doc_get(doc, "findings")) {
        if (!json_is_object(finding) || doc_severity(finding) != severity)
            continue;
        json_t *wordings = doc_object(codes, doc_str(finding, "code", "finding"));
        AUTO_FREE char *wording = wording_of(finding);
        bool has_room = doc_get(wordings, wording) || json_object_size(wordings) < MOST_WORDINGS;
        json_array_append(doc_array(wordings, has_room ? wording : "/"), finding);
    }
    return codes;
}

/* The finding itself, if it says which part it is about; else the drive at its path. */
static const json_t *part_of(const struct telling *telling, const json_t *finding)
{
    const json_t *drive =
        lookup_get(telling->drives, doc_str(finding, "host", ""), doc_str(finding, "path", ""));
    const char *serial = doc_str(finding, "serial", NULL);
    bool another = serial && !text_equal(serial, doc_str(drive, "serial", NULL));
    return !drive || another || doc_get(finding, "pci_address") ? finding : drive;
}

static void add_identity(struct table *details, const struct telling *telling,
                         const json_t *finding)
{
    static const char *const fields[][2] = {{"model", ""},           {"serial", "serial "},
                                            {"bay", "bay "},         {"firmware", "firmware "},
                                            {"pci_address", "PCI "}, {"slot", "slot "}};
    const json_t *part = part_of(telling, finding);
    const json_t *chassis = doc_get(telling->chassis, doc_str(finding, "host", ""));
    AUTO_TEXT struct text identity = {0}, server = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        words_add_field(&identity, fields[i][1], part, fields[i][0]);
    if (identity.length)
        words_add_field(&identity, "", part, "device");
    page_pair(details, "Part", identity.data);
    if (doc_severity(finding) == SEVERITY_FAIL && doc_get(chassis, "serial")) {
        words_add_field(&server, "", chassis, "model");
        words_add_field(&server, "serial ", chassis, "serial");
    }
    page_pair(details, "Server", server.data);
}

static bool same_messages(const json_t *group)
{
    const char *first = doc_str(json_array_get(group, 0), "message", "");
    DOC_EACH(finding, group)
        if (strcmp(doc_str(finding, "message", ""), first) != 0)
            return false;
    return true;
}

/* Draws one finding, or with `group` all of those, taking it as their example. */
static void draw_entry(const struct telling *telling, const json_t *finding, const json_t *group)
{
    static const char *const badges[] = {"INFO", "WARN", "FAIL"};
    AUTO_TEXT struct text subject = {0}, message = {0};
    AUTO_TABLE struct table details = page_pairs();
    if (!group) {
        words_add_part(&subject, finding);
    } else {
        words_add_parts(&subject, group);
        words_add(&subject, " ", "(%s alike)",
                  words_count((double)json_array_size(group), "").text);
        if (!same_messages(group)) {
            text_add(&message, "For example, ");
            words_add_part(&message, finding);
        }
    }
    words_add(&message, ": ", "%s", doc_str(finding, "message", ""));
    if (!group && doc_severity(finding) > SEVERITY_INFO)
        add_identity(&details, telling, finding);
    DOC_EACH(sentence, doc_get(finding, "evidence"))
        if (sentence_index < MOST_EVIDENCE)
            page_pair(&details, sentence_index ? NULL : "Evidence", json_string_value(sentence));
    page_pair(&details, "Remedy", doc_str(finding, "remedy", NULL));
    const char *command = doc_str(finding, "reproduce", "");
    page_entry(telling->page, &(struct entry){
                                  .tone = ranking_tone(finding),
                                  .badge = badges[doc_severity(finding)],
                                  .code = doc_str(finding, "code", "finding"),
                                  .subject = text_string(&subject),
                                  .message = text_string(&message),
                                  .details = &details,
                                  .command = *command ? command : NULL,
                              });
}

/* A vendor needs every serial number. */
static void draw_members(const struct telling *telling, const json_t *group)
{
    static const struct column columns[] = {
        {"Part", 0}, {"Serial", 0}, {"Bay", 0}, {"Seen", 0}, {0}};
    AUTO_TABLE struct table table = table_new(columns);
    bool same = same_messages(group);
    DOC_EACH(finding, group) {
        if (finding_index == MOST_MEMBER_ROWS)
            break;
        AUTO_TEXT struct text part = {0};
        words_add_part(&part, finding);
        table_text(&table, part.data);
        table_field(&table, part_of(telling, finding), "serial");
        table_field(&table, part_of(telling, finding), "bay");
        table_text(&table, same ? NULL : doc_str(finding, "message", NULL));
    }
    if (same && !table_column_used(&table, 1))
        return;
    page_table(telling->page, &table);
    if (json_array_size(group) > MOST_MEMBER_ROWS)
        page_paragraph(telling->page, TONE_QUIET, "The first %d; -o FILE.csv lists them all.",
                       MOST_MEMBER_ROWS);
}

static void draw_group(const struct telling *telling, const json_t *group)
{
    const json_t *first = json_array_get(group, 0);
    size_t count = json_array_size(group);
    bool individual = doc_get(first, "reproduce") ||
                      (doc_severity(first) > SEVERITY_INFO && !same_messages(group));
    if (count == 1 || (count <= MOST_APART && individual)) {
        DOC_EACH(finding, group)
            draw_entry(telling, finding, NULL);
        return;
    }
    draw_entry(telling, first, group);
    if (page_is_document(telling->page) && (individual || doc_severity(first) == SEVERITY_FAIL))
        draw_members(telling, group);
}

void findings_draw_list(struct page *page, const json_t *doc)
{
    json_auto_t *drives = lookup_drives(doc), *chassis = json_object();
    DOC_EACH(node, doc_get(doc, "inventory"))
        doc_set(chassis, doc_str(node, "host", ""), json_incref(doc_get(node, "chassis")));
    struct telling telling = {page, drives, chassis};
    for (int severity = SEVERITY_FAIL; severity >= SEVERITY_INFO; severity--) {
        json_auto_t *codes = group_findings(doc, (enum severity)severity);
        const char *code, *wording;
        json_t *wordings, *group;
        json_object_foreach(codes, code, wordings)
            json_object_foreach(wordings, wording, group)
                draw_group(&telling, group);
    }
}

static void draw(struct page *page, const json_t *doc)
{
    if (!json_array_size(doc_get(doc, "findings")))
        return;
    page_heading(page, "Findings");
    findings_draw_list(page, doc);
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric all = {"findings", "The number of findings of a severity.", false},
                               one = {"finding", "1 for each finding.", false};
    double counts[3] = {0};
    json_auto_t *drives = lookup_drives(doc);
    DOC_EACH(finding, doc_get(doc, "findings")) {
        struct labels labels = metrics_name_part(finding);
        const json_t *drive =
            lookup_get(drives, doc_str(finding, "host", ""), doc_str(finding, "path", ""));
        labels.code = doc_str(finding, "code", NULL);
        labels.severity = severity_names[doc_severity(finding)];
        labels.model = doc_str(drive, "model", NULL);
        labels.serial = doc_str(drive, "serial", NULL);
        labels.message = doc_str(finding, "message", NULL);
        metrics_add(metrics, &one, &labels, 1);
        counts[doc_severity(finding)]++;
    }
    for (size_t i = 0; i < COUNT_OF(counts) && !doc_get(doc, "compare"); i++)
        metrics_add(metrics, &all, &(struct labels){.severity = severity_names[i]}, counts[i]);
}

const struct section findings_section = {.draw = draw, .metrics = add_metrics};
