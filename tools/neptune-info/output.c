// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "output.h"

#define MAX_DEPTH	8
#define INDENT		2
#define VALUE_COLUMN	24

enum container { OBJECT, LIST, RECORD };

static struct {
	enum container kind;
	unsigned int members;
} stack[MAX_DEPTH];
static int depth;
static bool as_json;

static void json_member(const char *key)
{
	printf("%s\n%*s", stack[depth].members ? "," : "", (depth + 1) * INDENT, "");
	if (key)
		printf("\"%s\": ", key);
}

static int text_key(const char *key)
{
	int width;

	for (width = 0; key[width]; width++)
		putchar(key[width] == '_' ? ' ' : key[width]);
	return width;
}

static void text_member(const char *key, bool has_value)
{
	int column;

	if (stack[depth].kind == RECORD) {
		fputs(stack[depth].members ? ", " : "", stdout);
		text_key(key);
		putchar(' ');
		return;
	}

	if (depth || stack[depth].members)
		putchar('\n');
	column = printf("%*s", depth * INDENT, "");
	if (!key)
		return;
	column += text_key(key);
	putchar(':');
	if (has_value)
		printf(" %*s", column < VALUE_COLUMN ? VALUE_COLUMN - column : 0, "");
}

static void member(const char *key, bool has_value)
{
	if (as_json)
		json_member(key);
	else
		text_member(key, has_value);
	stack[depth].members++;
}

static void open_container(const char *key, enum container kind)
{
	member(key, false);
	if (as_json)
		putchar(kind == LIST ? '[' : '{');
	depth++;
	assert(depth < MAX_DEPTH);
	stack[depth].kind = kind;
	stack[depth].members = 0;
}

void output_object(const char *key)
{
	open_container(key, OBJECT);
}

void output_list(const char *key)
{
	open_container(key, LIST);
}

void output_record(void)
{
	open_container(NULL, RECORD);
}

void output_close(void)
{
	if (as_json && stack[depth].members)
		printf("\n%*s", depth * INDENT, "");
	if (as_json)
		putchar(stack[depth].kind == LIST ? ']' : '}');
	else if (!stack[depth].members)
		fputs(" none", stdout);
	depth--;
}

void output_start(bool json)
{
	as_json = json;
	if (json)
		putchar('{');
}

void output_finish(void)
{
	if (as_json)
		puts("\n}");
	else if (stack[0].members)
		putchar('\n');
}

bool output_is_json(void)
{
	return as_json;
}

static void json_string(const char *value)
{
	const unsigned char *c;

	putchar('"');
	for (c = (const unsigned char *)value; *c; c++) {
		if (*c < ' ' || *c == '"' || *c == '\\')
			printf("\\u%04x", *c);
		else
			putchar(*c);
	}
	putchar('"');
}

void output_string(const char *key, const char *value)
{
	member(key, true);
	if (!as_json)
		fputs(value ?: "none", stdout);
	else if (value)
		json_string(value);
	else
		fputs("null", stdout);
}

void output_number(const char *key, uint64_t value)
{
	member(key, true);
	printf("%" PRIu64, value);
}

/* Text uses the largest unit that loses nothing. */
void output_bytes(const char *key, uint64_t value)
{
	static const char * const units[] = { "B", "KiB", "MiB", "GiB", NULL };
	const char * const *unit = units;

	if (as_json) {
		output_number(key, value);
		return;
	}
	for (; value && !(value % 1024) && unit[1]; unit++)
		value /= 1024;
	output_number(key, value);
	printf(" %s", *unit);
}

void output_bool(const char *key, bool value)
{
	member(key, true);
	if (as_json)
		fputs(value ? "true" : "false", stdout);
	else
		fputs(value ? "yes" : "no", stdout);
}
