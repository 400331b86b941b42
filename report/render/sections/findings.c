/* Findings, gravest first. Many alike become one entry that names them all as ranges. */
#include <string.h>

#include "report/render/blame.h"
#include "report/render/groups.h"
#include "report/render/sections.h"
#include "result/finding.h"

#define MOST_APART 3    /* like findings that are still told one by one */
#define MOST_WORDINGS 4 /* of one code; any further ones are told together */
#define MOST_EVIDENCE 8
#define MOST_LOG_LINES 32 /* more than a trial keeps, so that the last is never cut off */
#define MOST_MEMBER_ROWS 200

/* What a technician finds a part by. */
struct identity {
    const char *model, *serial, *bay, *firmware, *pci_address, *slot, *device;
};

struct telling {
    struct page *page;
    const struct map *identities;
};

static double count_of(const struct result *result, enum severity severity)
{
    double count = 0;
    EACH(finding, result->findings)
        count += finding->severity == severity;
    return count;
}

const char *findings_tally(const struct result *result)
{
    return JOIN(", ", phrase_some(count_of(result, SEVERITY_FAIL), "failure"),
                phrase_some(count_of(result, SEVERITY_WARN), "warning"));
}

/* A later record is the more telling one, unless only the earlier has a serial number. */
static void learn(struct map *index, const char *host, const char *path, struct identity identity)
{
    struct identity *known = map_get(index, host, path);
    if (known && (identity.serial || !known->serial))
        *known = identity;
}

static struct identity identity_of_probed(const struct drive_identity *drive)
{
    return (struct identity){drive->model, drive->serial, .device = drive->device};
}

/* The drives that findings name, by host and path, and their servers, by host alone. */
static struct map index_identities(const struct result *result)
{
    struct map index = {0};
    EACH(finding, result->findings) {
        map_put(&index, finding->host, finding->path, ARENA_NEW(struct identity));
        map_put(&index, finding->host, NULL, ARENA_NEW(struct identity));
    }
    EACH(drive, result->drive)
        learn(&index, drive->host, drive->path, identity_of_probed(&drive->identity));
    EACH(node, result->jbod)
        EACH(drive, node->drives)
            learn(&index, node->host, drive->path, identity_of_probed(&drive->identity));
    EACH(node, result->inventory) {
        EACH(drive, node->drives) {
            const struct inventory_disk *disk = &drive->only;
            if (drive->path)
                learn(&index, node->host, drive->path,
                      (struct identity){disk->model, disk->serial, disk->bay, disk->firmware,
                                        .device = drive->device});
        }
        learn(&index, node->host, NULL,
              (struct identity){.model = node->chassis.model, .serial = node->chassis.serial});
    }
    return index;
}

static struct identity drive_of(const struct map *identities, const struct finding *finding)
{
    if (!finding->path)
        return (struct identity){0};
    return *(struct identity *)map_get(identities, finding->host, finding->path);
}

/* The finding's own word, if it says which part it is about; else the drive at its path. */
static struct identity part_of(const struct map *identities, const struct finding *finding)
{
    struct identity drive = drive_of(identities, finding);
    bool known = drive.model || drive.serial || drive.bay || drive.firmware;
    bool another = finding->serial && !text_equal(finding->serial, drive.serial);
    if (known && !another && !finding->pci_address)
        return drive;
    return (struct identity){finding->model, finding->serial, finding->bay,
                             .pci_address = finding->pci_address, .slot = finding->slot};
}

static void add_identity(struct table *details, const struct map *identities,
                         const struct finding *finding)
{
    struct identity part = part_of(identities, finding);
    const struct identity *server = map_get(identities, finding->host, NULL);
    const char *words =
        JOIN(", ", part.model, phrase_after("serial ", part.serial), phrase_after("bay ", part.bay),
             phrase_after("firmware ", part.firmware), phrase_after("PCI ", part.pci_address),
             phrase_after("slot ", part.slot));
    if (*words)
        page_pair(details, "Part", JOIN(", ", words, part.device));
    if (finding->severity == SEVERITY_FAIL && server->serial)
        page_pair(details, "Server",
                  JOIN(", ", server->model, phrase_after("serial ", server->serial)));
}

static bool has_log(const struct finding *finding)
{
    return finding_is(finding, FINDING_SERVER_FAILED) && finding->evidence.count;
}

static void draw_entry(const struct telling *telling, const struct finding *finding,
                       const char *subject, const char *message, bool identify)
{
    static const char *const badges[] = {"INFO", "WARN", "FAIL"};
    struct table details = {0};
    if (identify)
        add_identity(&details, telling->identities, finding);
    EACH(sentence, finding->evidence)
        if (sentence_index < MOST_EVIDENCE || (has_log(finding) && sentence_index < MOST_LOG_LINES))
            page_pair(&details, sentence_index ? NULL : "Evidence", sentence);
    page_pair(&details, "Remedy", finding->remedy);
    struct entry entry = {
        .tone = blame_tone(finding),
        .badge = badges[finding->severity],
        .code = phrase_or(finding->code, "finding"),
        .subject = subject,
        .message = phrase_or(message, ""),
        .details = &details,
        .command = phrase_or(finding->reproduce, NULL),
    };
    telling->page->medium->entry(telling->page, &entry);
}

/* A vendor needs every serial number. */
static void draw_members(const struct telling *telling, struct finding_list alike,
                         bool same_message)
{
    struct table table = {0};
    for (size_t i = 0; i < alike.count && i < MOST_MEMBER_ROWS; i++) {
        struct identity part = part_of(telling->identities, alike.items[i]);
        table_row(&table);
        table_text(&table, "Part", phrase_part(part_of_finding(alike.items[i])));
        table_text(&table, "Serial", part.serial);
        table_text(&table, "Bay", part.bay);
        table_text(&table, "Seen", same_message ? NULL : alike.items[i]->message);
    }
    if (same_message && !table_column_used(&table, 1))
        return;
    page_table(telling->page, &table);
    if (alike.count > MOST_MEMBER_ROWS)
        page_paragraph(telling->page, TONE_QUIET, "The first %d; -o FILE.csv lists them all.",
                       MOST_MEMBER_ROWS);
}

static void draw_alike(const struct telling *telling, const struct group *group)
{
    const struct finding *first = group->members.items[0];
    AUTO_FREE struct part_name *parts = xcalloc(group->members.count, sizeof *parts);
    struct finding_list alike = {0};
    bool same_message = true;
    EACH(member, group->members) {
        const struct finding *finding = PUSH(alike, (struct finding *)member);
        parts[member_index] = part_of_finding(finding);
        same_message &= text_equal(finding->message, first->message);
    }
    bool grave = first->severity > SEVERITY_INFO;
    bool individual = first->reproduce || has_log(first) || (grave && !same_message);
    if (alike.count == 1 || (alike.count <= MOST_APART && individual)) {
        EACH(finding, alike)
            draw_entry(telling, finding, phrase_part(parts[finding_index]), finding->message,
                       grave);
        return;
    }
    const char *count = arena_printf("(%s alike)", phrase_count((double)alike.count, ""));
    const char *example =
        phrase_if(!same_message, "%s", JOIN(", ", "For example", phrase_part(parts[0])));
    draw_entry(telling, first, JOIN(" ", phrase_parts(parts, alike.count), count),
               JOIN(": ", example, first->message), false);
    if (page_is_document(telling->page) && (individual || first->severity == SEVERITY_FAIL))
        draw_members(telling, alike, same_message);
}

/*
 * What like findings of one code share: their direction and remedy, and their message without its
 * figures and names. Some codes have several causes, which no other field of a finding tells apart.
 */
static char *wording_of(const struct finding *finding)
{
    struct text wording = {0};
    text_printf(&wording, "%s %s ", phrase_or(finding->direction, ""),
                phrase_or(finding->remedy, ""));
    for (const char *word = phrase_or(finding->message, ""); *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");
        if (strcspn(word, " 0123456789/") == length)
            text_add_bytes(&wording, word, length);
        word += length;
    }
    return text_take(&wording);
}

static void draw_code(const struct telling *telling, const struct group *code)
{
    AUTO_GROUPS struct groups wordings = {0};
    EACH(finding, code->members) {
        AUTO_FREE char *wording = wording_of(finding);
        bool has_room =
            wordings.all.count < MOST_WORDINGS || map_get(&wordings.by_key, wording, NULL);
        groups_add(&wordings, has_room ? wording : "/", finding);
    }
    EACH(group, wordings.all)
        draw_alike(telling, group);
}

void findings_draw_list(struct page *page, const struct result *result)
{
    AUTO_MAP struct map identities = index_identities(result);
    for (int severity = SEVERITY_FAIL; severity >= SEVERITY_INFO; severity--) {
        AUTO_GROUPS struct groups codes = {0};
        EACH(finding, result->findings)
            if (finding->severity == (enum severity)severity)
                groups_add(&codes, finding->code, finding);
        EACH(code, codes.all)
            draw_code(&(struct telling){page, &identities}, code);
    }
}

static void draw(struct page *page, const struct result *result)
{
    if (!result->findings.count)
        return;
    page_heading(page, "Findings");
    findings_draw_list(page, result);
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    AUTO_MAP struct map identities = index_identities(result);
    EACH(finding, result->findings) {
        struct identity drive = drive_of(&identities, finding);
        metrics->labels = (struct labels){part_of_finding(finding),
                                          .code = finding->code,
                                          .severity = severity_names[finding->severity],
                                          .model = drive.model,
                                          .serial = drive.serial,
                                          .message = finding->message};
        /* The data network's series are the same whether or not there is a second one. */
        if (finding_network(finding) == NETWORK_CLIENT)
            metrics->labels.network = finding->network;
        metrics_add(metrics, "finding", 1, "1 for each finding.");
    }
    if (comparison_present(&result->compare))
        return;
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
        metrics->labels = (struct labels){.severity = severity_names[severity]};
        metrics_add(metrics, "findings", count_of(result, severity),
                    "The number of findings of a severity.");
    }
}

const struct section findings_section = {.draw = draw, .metrics = add_metrics};
