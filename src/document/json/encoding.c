#include "base/str.h"
#include "base/text.h"
#include "base/utf8.h"
#include "document/json/scanner.h"

typedef struct {
    const char *name;
    size_t width;
    bool big_endian;
} Encoding;

static const Encoding WIDE_ENCODINGS[] = {
    {"UTF-32", 4, false}, {"UTF-32", 4, true}, {"UTF-16", 2, false}, {"UTF-16", 2, true}};

enum { BYTE_ORDER_MARK = 0xFEFF };

/* UINT32_MAX if the bytes end first. */
static uint32_t unit_at(Bytes stored, size_t at, const Encoding *encoding) {
    if (at + encoding->width > stored.size)
        return UINT32_MAX;
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding->width; i++)
        unit = unit << 8 | (unsigned char)stored.bytes[at + (encoding->big_endian ? i : encoding->width - 1 - i)];
    return unit;
}

/* JSON starts with ASCII, so a wide encoding shows even without a mark. */
static const Encoding *wide_encoding(Bytes stored) {
    for (size_t i = 0; i < COUNT_OF(WIDE_ENCODINGS); i++) {
        const uint32_t first = unit_at(stored, 0, &WIDE_ENCODINGS[i]);
        if (first == BYTE_ORDER_MARK || (first > 0 && first < 0x80))
            return &WIDE_ENCODINGS[i];
    }
    return NULL;
}

static bool decode(Bytes stored, const Encoding *encoding, Text *out) {
    const size_t start = unit_at(stored, 0, encoding) == BYTE_ORDER_MARK ? encoding->width : 0;
    for (size_t at = start; at < stored.size; at += encoding->width) {
        uint32_t point = unit_at(stored, at, encoding);
        const uint32_t low = unit_at(stored, at + encoding->width, encoding);
        if (point >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) {
            point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
            at += encoding->width;
        }
        if (point > 0x10FFFF || is_surrogate(point))
            return false;
        char bytes[4];
        text_add_bytes(out, bytes, utf8_encode(point, bytes));
    }
    return true;
}

static void scan_wide(Scanner *scanner, const Encoding *encoding) {
    Text decoded = text_new(scanner->diag->arena);
    scanner->stopped = !decode(scanner->source->stored, encoding, &decoded);
    scanner->source->text = text_bytes(&decoded);
    Finding *finding =
        scanner_report(scanner, &RULE_ENCODING, 0, 0, "the file is saved as %s; CVS reads only UTF-8", encoding->name);
    finding_help(finding, "save it as UTF-8 without a byte order mark");
    /* Any edit writes the decoded text back, so an empty one is the whole fix. */
    if (!scanner->stopped)
        finding_edit(finding, finding->place, "");
}

void scan_encoding(Scanner *scanner) {
    const Encoding *wide = wide_encoding(scanner->source->stored);
    if (wide)
        scan_wide(scanner, wide);
    scanner->text = scanner->source->text.bytes;
    scanner->size = scanner->source->text.size;
    if (wide || !str_starts(scanner->text, "\xEF\xBB\xBF"))
        return;
    Finding *finding = scanner_report(scanner, &RULE_ENCODING, 0, 3,
                                      "the file starts with a byte order mark (BOM); CVS would refuse it");
    finding_edit(finding_help(finding, "save it as UTF-8 without a BOM"), finding->place, "");
    scanner_correct(scanner, 0, 3, "");
    scanner->at = 3;
}
