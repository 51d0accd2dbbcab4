/* Writes the results for a CI job's summary: GitHub's Markdown, with no HTML in it. */
#include "base/str.h"
#include "commands/gate/output.h"
#include "commands/gate/page.h"

/* Escaping. A user's text must not become markup, a link or a mention. A backslash does not stop GitHub from linking
 * an address or notifying an @name; only a code span does. */

typedef enum { IN_PARAGRAPH, IN_TABLE } MarkdownPlace;

static char *visible(Arena *arena, const char *words) {
    Text text = text_new(arena);
    text_add_visible(&text, words, strlen(words));
    return text_string(&text);
}

static void add_span(Text *out, const char *words, MarkdownPlace place) {
    size_t longest = 0, run = 0;
    for (const char *c = words; *c; c++) {
        run = *c == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    const char *padding = longest > 0 || words[0] == ' ' || !words[0] ? " " : "";
    text_repeat(out, '`', longest + 1);
    text_add(out, padding);
    for (const char *c = words; *c; c++) {
        /* Renderers disagree on whether a pipe after two backslashes ends the cell, so those are kept apart. */
        if (place == IN_TABLE && *c == '|')
            text_add(out, c > words && c[-1] == '\\' ? " \\" : "\\");
        text_add_char(out, *c);
    }
    text_add(out, padding);
    text_repeat(out, '`', longest + 1);
}

/* Writes all of `words` as one code span. */
static void markdown_code(Text *out, const char *words, MarkdownPlace place) {
    add_span(out, visible(out->arena, words), place);
}

static bool is_plain_word(const char *word) {
    for (const char *c = word; *c; c++) {
        /* Inside a word, these make a host name, an address or an emoji. */
        const bool at_end = !c[1] || is_one_of(c[1], ",;)\"'");
        const bool in_time = c > word && is_digit(c[-1]) && is_digit(c[1]) && is_digit(c[2]) && !is_alphanumeric(c[3]);
        const bool harmless = *c == '.'   ? at_end || (c > word && is_digit(c[-1]) && is_digit(c[1]))
                              : *c == ':' ? in_time || (at_end && c > word)
                                          : is_one_of(*c, ",;()\"'%+-/=?");
        if (!harmless && !is_alphanumeric(*c) && (unsigned char)*c < 0x80)
            return false;
    }
    return !str_contains_any_case(word, "gh-");
}

/* A word's final punctuation belongs to the sentence, so it stays outside the code span. */
static void add_word_as_code(Text *out, const char *word, MarkdownPlace place) {
    size_t length = strlen(word);
    length -= length > 1 && is_one_of(word[length - 1], ".,:;");
    add_span(out, arena_copy(out->arena, word, length), place);
    text_add(out, word + length);
}

/* Writes a sentence, with a code span for each word that could be more than text. It must not start a line. */
static void markdown_prose(Text *out, const char *words, MarkdownPlace place) {
    char *rest = visible(out->arena, words);
    for (char *word; (word = str_split(&rest, ' '));) {
        if (is_plain_word(word))
            text_add(out, word);
        else
            add_word_as_code(out, word, place);
        text_add(out, rest ? " " : "");
    }
}

/* Writes a sentence whose commands stand between backticks: those as code, and the rest as prose. */
static void markdown_advice(Text *out, const char *advice) {
    char *rest = arena_string(out->arena, advice);
    Text line = text_new(out->arena);
    for (bool code = false; rest; code = !code) {
        Text part = text_new(out->arena);
        (code ? markdown_code : markdown_prose)(&part, str_split(&rest, '`'), IN_PARAGRAPH);
        /* Two code spans that touched would not close where they should. */
        if (line.size > 0 && line.bytes[line.size - 1] == '`' && text_string(&part)[0] == '`')
            text_add_char(&line, ' ');
        text_add(&line, text_string(&part));
    }
    text_add(out, text_string(&line));
}

/* The report. */

static const char *verdict(Grade grade) {
    return grade.uncalibrated            ? "\u26a0\ufe0f **Passed, uncalibrated**"
           : grade.status == STATUS_PASS ? "\u2705 Passed"
           : grade.status == STATUS_FAIL ? "\u274c **Failed**"
                                         : grade_word(grade);
}

/* `before` and `after` are markup; `words` may be a user's. */
static void put(Text *out, const char *before, const char *words, const char *after) {
    text_add(out, before);
    markdown_prose(out, words, IN_PARAGRAPH);
    text_add(out, after);
}

static void put_column(Text *out, const char *words) {
    text_add_char(out, ' ');
    markdown_prose(out, words, IN_TABLE);
    text_add(out, " |");
}

static void start_row(Text *out, Grade grade, const char *name) {
    text_printf(out, "| %s | ", verdict(grade));
    markdown_code(out, name, IN_TABLE);
    text_add(out, " |");
}

static void write_facts(PageFacts facts, Text *out) {
    for (size_t i = 0; i < facts.count; i++) {
        const PageFact *fact = &facts.items[i];
        text_printf(out, "%s- **%s:** ", i ? "" : "\n", fact->label);
        if (fact->kind == FACT_ADVICE)
            markdown_advice(out, fact->value);
        else
            (fact->kind == FACT_LITERAL ? markdown_code : markdown_prose)(out, fact->value, IN_PARAGRAPH);
        text_add_char(out, '\n');
    }
}

/* Each line starts with its number, so none can close the block. */
static void write_failure(const Failure *failure, Text *out) {
    write_facts(failure_facts(out->arena, failure), out);
    size_t count;
    const QuotedLine *lines = quoted_lines(out->arena, &failure->cause, &count);
    text_add(out, count ? "\n```text\n" : "");
    for (size_t i = 0; i < count; i++)
        text_line(out, "%s", lines[i].text);
    text_add(out, count ? "```\n" : "");
}

static void write_metrics(const MetricRows *rows, Text *out) {
    text_printf(out, "\n| Verdict | Metric | Value | Limit | Origin | Margin |%s\n|:--|:--|--:|--:|:--|--:|%s\n",
                rows->has_baseline ? " Baseline | Change |" : "", rows->has_baseline ? "--:|--:|" : "");
    for (const MetricRow *row = rows->items; row < rows->items + rows->count; row++) {
        start_row(out, grade_of(row->status), row->key);
        put_column(out, row->value);
        put_column(out, typeset_limit(out->arena, row->limit));
        put_column(out, row->origin);
        put_column(out, row->margin);
        if (rows->has_baseline) {
            put_column(out, row->baseline);
            put_column(out, row->change);
        }
        text_add_char(out, '\n');
    }
}

static void write_cell(const ConfigFacts *config, const CellResult *cell, Text *out) {
    text_printf(out, "\n### %s: ", verdict(cell_grade(cell)));
    markdown_code(out, cell->job.key, IN_PARAGRAPH);
    put(out, "\n\n", cell_outcome(out->arena, config, cell), "\n");
    if (has_failed(&cell->measured.failure))
        write_failure(&cell->measured.failure, out);
    const MetricRows rows = metric_rows(out->arena, config, cell);
    write_metrics(&rows, out);
    for (size_t i = 0; i < cell->cvs_remark_count; i++)
        put(out, "\n> **Where CVS would differ:** ", cell->cvs_remarks[i], "\n");
    write_facts(log_facts(out->arena, cell), out);
}

static void write_summary(const Summary *summary, Text *out) {
    const bool has_speed = shows_speed(summary);
    text_printf(out, "\n| Verdict | %s |%s%s%s Result |\n|:--|:--|", summary->subject,
                has_speed ? " Speed per GPU |" : "", summary->has_baseline ? " Change |" : "",
                summary->has_median ? " From median |" : "");
    for (int column = 0; column < has_speed + summary->has_baseline + summary->has_median; column++)
        text_add(out, "--:|");
    text_add(out, ":--|\n");
    for (const SummaryRow *row = summary->rows; row < summary->rows + summary->count; row++) {
        start_row(out, row->grade, row->name);
        if (has_speed)
            put_column(out, str_concat(out->arena, row->speed, row->speed_of[0] ? " in " : "", row->speed_of));
        if (summary->has_baseline)
            put_column(out, row->change);
        if (summary->has_median)
            put_column(out, row->from_median);
        put_column(out, str_concat(out->arena, row->outcome, row->detail[0] ? " " : "", row->detail));
        text_add_char(out, '\n');
    }
}

static void write_config(const SiteResults *site, const ConfigResults *entry, Text *out) {
    const Results *results = entry->results;
    text_printf(out, "\n## %s: ", verdict(config_grade(entry)));
    if (results)
        put(out, "", config_headline(out->arena, results), "");
    else
        markdown_code(out, entry->path, IN_PARAGRAPH);
    if (entry->logs) {
        text_add(out, ", in ");
        markdown_code(out, entry->logs, IN_PARAGRAPH);
    }
    text_add_char(out, '\n');
    if (!results) {
        put(out, "\n", config_outcome(out->arena, entry), "\n");
        return;
    }
    const char *caveat = config_caveat(out->arena, results);
    if (caveat[0])
        put(out, "\n> **Note:** ", caveat, "\n");
    if (is_first_run(site, entry)) {
        write_facts(run_facts(out->arena, entry), out);
        text_add(out, "\n" FROM_CONFIG_TITLE ":\n");
        write_facts(config_facts(out->arena, results), out);
    }
    if (results->count > 1) {
        const Summary cells = cell_summary(out->arena, results);
        write_summary(&cells, out);
    }
    for (size_t i = 0; i < results->count; i++)
        write_cell(results->config, &results->cells[i], out);
    if (results->checkpoint.status != STATUS_SKIPPED) {
        text_printf(out, "\n### %s: checkpoint test\n\n", verdict(grade_of(results->checkpoint.status)));
        put(out, "", checkpoint_outcome(out->arena, results), "\n");
        write_facts(checkpoint_facts(out->arena, &results->checkpoint), out);
    }
}

void results_write_markdown(const SiteResults *site, Text *out) {
    text_printf(out, "# " PAGE_TITLE "\n\n%s: ", verdict(site_grade(site)));
    put(out, "", site_outcome(out->arena, site), "\n");
    for (size_t first = 0; has_summary(site) && first < site->count;) {
        const Summary summary = site_summary(out->arena, site, &site->configs[first]);
        if (site->run_count) {
            text_add(out, "\nRuns of ");
            markdown_code(out, site->configs[first].path, IN_PARAGRAPH);
            text_add(out, ":\n");
        }
        write_summary(&summary, out);
        first += summary.count;
    }
    write_entries(site, write_config, out);
}
