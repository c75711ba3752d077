#include "service/front/record_table.h"

#include <sodium.h>

#include "service/front/events.h"
#include "service/shared/allocation.h"
#include "service/shared/units.h"

static constexpr size_t BUCKET_COUNT = 16384;

struct record_table {
    unsigned char hash_key[crypto_shorthash_KEYBYTES];
    struct record *buckets[BUCKET_COUNT];

    struct record *first_to_expire, *last_to_expire;
    int64_t retention_ms;
    size_t retained_bytes, max_retained_bytes;
    void (*destroy)(void *record);
    struct event *expiry_timer;
};

static struct record **get_bucket(struct record_table *table, const char *id)
{
    uint64_t hash;

    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)id, UUID_SIZE, table->hash_key);
    return &table->buckets[hash % BUCKET_COUNT];
}

void record_table_add(struct record_table *table, struct record *record)
{
    struct record **bucket = get_bucket(table, record->id);

    record->next_in_bucket = *bucket;
    *bucket = record;
}

void *record_table_find(struct record_table *table, const char *id)
{
    struct record *record = uuid_is_valid(id) ? *get_bucket(table, id) : nullptr;

    while (record && sodium_memcmp(record->id, id, UUID_SIZE) != 0)
        record = record->next_in_bucket;
    return record;
}

void record_table_remove(struct record_table *table, struct record *record)
{
    struct record **link = get_bucket(table, record->id);

    while (*link != record)
        link = &(*link)->next_in_bucket;
    *link = record->next_in_bucket;
}

static bool is_over_limit(const struct record_table *table)
{
    return table->retained_bytes > table->max_retained_bytes;
}

EVENT_CALLBACK(expire_records, struct record_table, table)
{
    int64_t now_ms = get_monotonic_ms();
    struct record *record;

    while ((record = table->first_to_expire) &&
           (record->expiry_ms <= now_ms || is_over_limit(table))) {
        table->first_to_expire = record->next_to_expire;
        table->retained_bytes -= record->retained_bytes;
        record_table_remove(table, record);
        table->destroy(record);
    }
    if (record)
        schedule_event(table->expiry_timer, record->expiry_ms - now_ms);
}

void record_table_schedule_expiry(struct record_table *table, struct record *record,
                                  size_t retained_bytes)
{
    record->expiry_ms = get_monotonic_ms() + table->retention_ms;
    record->retained_bytes = retained_bytes;
    table->retained_bytes += retained_bytes;
    if (table->first_to_expire) {
        table->last_to_expire->next_to_expire = record;
    } else {
        table->first_to_expire = record;
        schedule_event(table->expiry_timer, table->retention_ms);
    }
    table->last_to_expire = record;
    if (is_over_limit(table))
        schedule_event(table->expiry_timer, 0);
}

struct record_table *record_table_create(struct front *front, int64_t retention_ms,
                                         size_t max_retained_bytes, void (*destroy)(void *record))
{
    struct record_table *table = allocate_zeroed(sizeof *table);

    crypto_shorthash_keygen(table->hash_key);
    table->retention_ms = retention_ms;
    table->max_retained_bytes = max_retained_bytes;
    table->destroy = destroy;
    table->expiry_timer = evtimer_new(front->event_base, expire_records, table);
    return table;
}
