#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char line[4096];

char *next_text(void) {
    if (!fgets(line, sizeof line, stdin)) exit(2);
    if (line[0] == '-') return NULL;
    size_t length = strlen(line) / 2;
    char *text = calloc(length + 1, 1);
    for (size_t i = 0; i < length; i++) sscanf(line + 2 * i, "%2hhx", (unsigned char *)text + i);
    return text;
}

double next_number(void) {
    double number;
    memcpy(&number, next_text(), sizeof number);
    return number;
}

void show_text(const char *text) {
    printf(text ? "t" : "none");
    for (; text && *text; text++) printf("%02x", (unsigned char)*text);
    printf(" ");
}

void show_number(double number) { printf("%.17g ", number); }

#define show(x) _Generic((x), const char *: show_text, default: show_number)(x)
