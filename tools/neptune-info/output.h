/* SPDX-License-Identifier: GPL-2.0-only */
/* One tree of named values, printed as indented text or as JSON. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <stdbool.h>
#include <stdint.h>

void output_start(bool json);
void output_finish(void);
bool output_is_json(void);

/* The members of a list have no key. Text gives a record a single line. */
void output_object(const char *key);
void output_list(const char *key);
void output_record(void);
void output_close(void);

/* A NULL @value is null in JSON and "none" in text. */
void output_string(const char *key, const char *value);
void output_number(const char *key, uint64_t value);
void output_bytes(const char *key, uint64_t value);
void output_bool(const char *key, bool value);

#endif
