/* What each section's records say, and of which parts. A new section is a row at the end. */
#include <assert.h>
#include <string.h>

#include "result/merge/evidence.h"

/* From these sizes on, a test resembles the large-object load that a ceiling is about. */
#define LARGE_BLOCK_BYTES (1 << 20)
#define LARGE_OBJECT_BYTES (8 << 20)
/* Within the default tolerance of its rate alone, a drive's neighbours did not hold it back. */
#define AS_ALONE_SHARE 0.8

static struct evidence *add(struct evidence like, struct figure *figure, struct evidence_list *all)
{
    like.figure = figure;
    if (figure) {
        like.blank = !figure_present(figure) || (figure->error && !figure_failed(figure));
        if (figure->imported)
            like.imported = figure->imported;
    }
    return memcpy(APPEND(*all), &like, sizeof like);
}

/* One for each direction that was measured, or a blank one. `alone` may be NULL. */
static void add_both(struct evidence like, struct figure pair[2], const struct io_figures *alone,
                     struct evidence_list *all)
{
    bool any = figure_present(&pair[0]) || figure_present(&pair[1]);
    for (like.side = 0; like.side < 2; like.side++) {
        struct figure *figure = &pair[like.side];
        if (any ? !figure_present(figure) : like.side)
            continue;
        double by_itself = alone ? figure_rate(&alone->io[like.side]) : 0;
        add(like, figure, all)->as_alone =
            pair[0].error || pair[1].error ||
            (by_itself > 0 && figure_rate(figure) >= AS_ALONE_SHARE * by_itself);
    }
}

static void take_method(struct evidence *like, const struct drive_method *method)
{
    bool random = text_equal(method->pattern, "random");
    like->test = arena_printf("%.0f/%d/%.0f", method->block_size, random,
                              method->depth ? (double)method->depth : 1);
    like->typical =
        !random && (!HAS(method, block_size) || method->block_size >= LARGE_BLOCK_BYTES);
    like->imported = method->imported;
}

static void of_drive(struct evidence like, struct evidence_list *all)
{
    struct drive_record *drive = like.record;
    take_method(&like, &drive->method);
    like.host = drive->host;
    like.name = drive->path;
    like.serial = drive->identity.serial;
    add_both(like, drive->io, NULL, all);
}

static void of_total(struct evidence *like, struct evidence_list *all)
{
    struct jbod_node *window = like->record;
    take_method(like, &window->method);
    like->host = window->host;
    like->company = window->drives.count;
    size_t first = all->count;
    add_both(*like, window->io, NULL, all);
    for (; first < all->count; first++) {
        all->items[first]->as_alone = false;
        all->items[first]->blank &= figure_present(all->items[first]->figure) || !like->company;
    }
}

static void of_window(struct evidence like, struct evidence_list *all)
{
    of_total(&like, all);
    EACH(drive, ((struct jbod_node *)like.record)->drives) {
        like.member = drive;
        like.name = drive->path;
        like.serial = drive->identity.serial;
        add_both(like, drive->io, &drive->alone, all);
    }
}

static void of_loaded_window(struct evidence like, struct evidence_list *all)
{
    of_total(&like, all);
}

static void of_objects(struct evidence like, struct evidence_list *all)
{
    const struct objects_node *node = like.record;
    like.host = node->host;
    add(like, NULL, all)->company = node->drives.count;
    EACH(drive, node->drives) {
        like.member = drive;
        like.name = drive->path;
        like.serial = drive->identity.serial;
        like.blank = !drive->sizes.count || drive->skipped;
        add(like, NULL, all);
    }
}

static void take_network_test(struct evidence *like, bool duplex, bool loopback)
{
    like->test = arena_printf("%d/%zu/%d/%d", section_network(like->section),
                              evidence_network(like), duplex, loopback);
    like->typical = !duplex && !loopback;
}

static void of_link(struct evidence like, struct evidence_list *all)
{
    struct net_link *link = like.record;
    take_network_test(&like, link->rate.duplex, link->rate.loopback);
    like.host = link->from;
    like.name = link->to;
    add(like, &link->rate, all);
}

static void of_path(struct evidence like, struct evidence_list *all)
{
    const struct net_path *path = like.record;
    take_network_test(&like, false, false);
    like.host = path->from;
    like.name = path->to;
    add(like, NULL, all);
}

static void of_nic(struct evidence like, struct evidence_list *all)
{
    struct net_node *node = like.record;
    take_network_test(&like, node->tx.duplex, node->loopback);
    like.host = node->host;
    like.imported = node->imported;
    add_both(like, node->way, NULL, all);
}

static void of_lockstep(struct evidence like, struct evidence_list *all)
{
    struct net_lockstep *lockstep = like.record;
    take_network_test(&like, false, false);
    like.company = lockstep->hosts.count;
    add(like, &lockstep->rate, all)->blank |= lockstep->rate.error != NULL;
}

static void of_machine(struct evidence like, struct evidence_list *all)
{
    const struct inventory_host *machine = like.record;
    like.host = machine->host;
    struct evidence *whole = add(like, NULL, all);
    EACH(drive, machine->drives) {
        if (drive->discovered || !drive->path)
            continue;
        whole->company++;
        like.member = drive;
        like.name = drive->path;
        add(like, NULL, all);
    }
}

static void of_cpu(struct evidence like, struct evidence_list *all)
{
    struct cpu_node *node = like.record;
    like.host = node->host;
    like.company = figure_present(&node->memory); /* a run that got as far as that */
    add(like, &node->md5, all);
}

static void of_operation(struct evidence like, struct evidence_list *all)
{
    struct s3_op_record *operation = like.record;
    bool mixed = text_equal(operation->workload, "mixed");
    like.name = operation->op;
    like.variant = operation->object_size;
    like.test = mixed ? "mixed" : "";
    like.typical =
        !mixed && (!HAS(operation, object_size) || operation->object_size >= LARGE_OBJECT_BYTES);
    add(like, &operation->done.rate, all);
}

static void of_trial(struct evidence like, struct evidence_list *all)
{
    struct trial_run *run = like.record;
    const struct ceiling_layout *layout = &run->layout;
    like.name =
        arena_printf("%zu of %zu, %zu on %zu", (size_t)layout->parity, (size_t)layout->set_size,
                     (size_t)layout->drives, (size_t)layout->nodes);
    like.variant = run->object_bytes;
    add(like, &run->put.done.rate, all)->blank |= figure_mean(&run->get.done.rate) <= 0;
}

static void of_soak(struct evidence like, struct evidence_list *all)
{
    const struct soak_part *part = like.record;
    if (like.section->flags & SECTION_DRIVES)
        take_method(&like, &part->method);
    else
        take_network_test(&like, false, false);
    like.host = part->host;
    like.name = part->path;
    like.serial = part->identity.serial;
    like.company = part->parts_at_once;
    like.blank = part->seconds <= 0;
    add(like, NULL, all);
}

#define IN(field) #field, offsetof(struct result, field)
#define CLIENT_NETWORK (SECTION_NETWORK | SECTION_CLIENTS)
#define MEMBERS(of, type)                        \
    {                                            \
        offsetof(struct of, drives), type##_type \
    }

const struct merge_section merge_sections[] = {
    {IN(drive), drive_record_type, of_drive,
     .flags = SECTION_DRIVES | SECTION_PRIMARY | SECTION_JUDGED | SECTION_TELLS},
    {IN(jbod), jbod_node_type, of_window,
     SECTION_DRIVES | SECTION_PRIMARY | SECTION_JUDGED | SECTION_TELLS,
     MEMBERS(jbod_node, jbod_drive)},
    {IN(objects), objects_node_type, of_objects, SECTION_DRIVES | SECTION_PRIMARY | SECTION_JUDGED,
     MEMBERS(objects_node, objects_drive)},
    {IN(net.nodes), net_node_type, of_nic,
     .flags = SECTION_NETWORK | SECTION_PRIMARY | SECTION_JUDGED},
    {IN(net.links), net_link_type, of_link, .flags = SECTION_NETWORK | SECTION_JUDGED},
    {IN(net.paths), net_path_type, of_path, .flags = SECTION_NETWORK},
    {IN(net.duplex), net_node_type, of_nic, .flags = SECTION_NETWORK},
    {IN(net.lockstep), net_lockstep_type, of_lockstep, .flags = SECTION_NETWORK | SECTION_SINGLE},
    {IN(client_net.nodes), net_node_type, of_nic,
     .flags = CLIENT_NETWORK | SECTION_PRIMARY | SECTION_JUDGED},
    {IN(client_net.links), net_link_type, of_link, .flags = CLIENT_NETWORK | SECTION_JUDGED},
    {IN(client_net.paths), net_path_type, of_path, .flags = CLIENT_NETWORK},
    {IN(client_net.duplex), net_node_type, of_nic, .flags = CLIENT_NETWORK},
    {IN(client_net.lockstep), net_lockstep_type, of_lockstep,
     .flags = CLIENT_NETWORK | SECTION_SINGLE},
    {IN(together.jbod), jbod_node_type, of_loaded_window, .flags = SECTION_DRIVES},
    {IN(together.net.nodes), net_node_type, of_nic, .flags = SECTION_NETWORK},
    {IN(together.net_alone.nodes), net_node_type, of_nic, .flags = SECTION_NETWORK},
    {IN(soak.drives), soak_part_type, of_soak,
     .flags = SECTION_SOAK | SECTION_DRIVES | SECTION_JUDGED},
    {IN(soak.nics), soak_part_type, of_soak,
     .flags = SECTION_SOAK | SECTION_NETWORK | SECTION_JUDGED},
    {IN(cpu), cpu_node_type, of_cpu, .flags = SECTION_PRIMARY | SECTION_JUDGED},
    {IN(inventory), inventory_host_type, of_machine, SECTION_TIMELESS | SECTION_JUDGED,
     MEMBERS(inventory_host, inventory_drive)},
    {IN(s3.operations), s3_op_record_type, of_operation, .flags = SECTION_PRIMARY},
    {IN(trial.runs), trial_run_type, of_trial, .flags = SECTION_PRIMARY},
    {0},
};

const struct merge_section *section_named(const char *name)
{
    const struct merge_section *section = merge_sections;
    while (section->name && !text_equal(section->name, name))
        section++;
    return section->name ? section : NULL;
}

struct list section_records(const struct merge_section *section, const struct result *result)
{
    if (!(section->flags & SECTION_SINGLE))
        return *AT(struct list, result, section->offset);
    struct list one = {0};
    void *record = AT(void, result, section->offset);
    if (record_present(section->type(), record))
        PUSH(one, record);
    return one;
}

void section_set(const struct merge_section *section, struct result *result, struct list records)
{
    void *place = AT(void, result, section->offset);
    if (!(section->flags & SECTION_SINGLE))
        *(struct list *)place = records;
    else if (records.count)
        memmove(place, records.items[0], section->type()->bytes);
    else
        memset(place, 0, section->type()->bytes);
}

void section_describe(const struct merge_section *section, struct run *run,
                      struct evidence_list *all)
{
    struct list records = section_records(section, run->result);
    EACH(record, records)
        section->describe((struct evidence){section, run, record, .test = "", .typical = true},
                          all);
}

/* A link or an operation is one figure, and has that figure's `run`. */
static const struct field *run_field(const struct record_type *type, void **record)
{
    const struct field *wanted = record_field(type, "run"), *field = type->fields;
    assert(wanted);
    while (field != wanted) {
        if (field->kind != KIND_INLINE || !record_field(field->type(), "run")) {
            field++;
            continue;
        }
        *record = field_in(field, *record);
        field = field->type()->fields;
    }
    return field;
}

uint64_t record_run(const struct record_type *type, const void *record)
{
    void *owner = (void *)record;
    const struct field *field = run_field(type, &owner);
    return *(uint64_t *)field_in(field, owner);
}

void record_set_run(const struct record_type *type, void *record, uint64_t run)
{
    const struct field *field = run_field(type, &record);
    *(uint64_t *)field_in(field, record) = run;
    *field_mark(field, record) = false;
}

bool record_is_combined(const struct merge_section *section, const void *record)
{
    const struct field *field = record_field(section->type(), "combined");
    return field && *(bool *)field_in(field, record);
}

void record_set_combined(const struct merge_section *section, void *record)
{
    const struct field *field = record_field(section->type(), "combined");
    assert(field);
    *(bool *)field_in(field, record) = true;
}
