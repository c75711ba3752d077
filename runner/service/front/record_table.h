/* A hash table of records by UUID, which retains a finished record for a limited time. An id can be
 * a credential, so it is hashed with a secret key and compared in constant time. */
#pragma once

#include "service/front/state.h"
#include "service/shared/uuid.h"

/* The first member of each structure that a table stores. */
struct record {
    struct record *next_in_bucket, *next_to_expire;
    int64_t expiry_ms;
    uint32_t retained_bytes;
    char id[UUID_SIZE];
};

/* If the retained records exceed max_retained_bytes, the oldest expire before retention_ms has
 * elapsed. destroy receives each record that has expired. */
[[nodiscard]] struct record_table *record_table_create(struct front *front, int64_t retention_ms,
                                                       size_t max_retained_bytes,
                                                       void (*destroy)(void *record));

void record_table_add(struct record_table *table, struct record *record);

/* id may be any string. Returns nullptr if there is no such record. */
void *record_table_find(struct record_table *table, const char *id);

/* record must not be scheduled to expire. */
void record_table_remove(struct record_table *table, struct record *record);

/* Starts the retention period of record, which is never destroyed during this call. */
void record_table_schedule_expiry(struct record_table *table, struct record *record,
                                  size_t retained_bytes);
