#include "diagnose/survey.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/str.h"
#include "results/scan.h"

struct Surveyor {
    Survey *blanks; /* one for each trainer */
    size_t count;
    const Keywords *keywords;
};

typedef struct {
    Survey *surveys;
    size_t count;
    const FoundLog *log;
} Pass;

const Surveyor *surveyor_new(Arena *arena, const LogFormat *const *formats) {
    Surveyor *surveyor = arena_alloc(arena, sizeof *surveyor);
    KeywordGroup *groups = NULL;
    size_t count = 0;
    for (; *formats; formats++) {
        for (size_t t = 0; t < (*formats)->trainer_count; t++) {
            const Trainer *trainer = &(*formats)->trainers[t];
            const char *const *const lists[] = {trainer->step_texts, trainer->own_texts, trainer->end_texts,
                                                trainer->exit_texts};
            for (size_t i = 0; i < COUNT_OF(lists); i++)
                ARENA_PUSH(arena, groups, count, ((KeywordGroup){.texts = lists[i]}));
            for (size_t i = 0; i < FACTS; i++)
                ARENA_PUSH(arena, groups, count, ((KeywordGroup){.texts = trainer->labels[i]}));
            ARENA_PUSH(arena, surveyor->blanks, surveyor->count, ((Survey){trainer, .format = *formats}));
        }
    }
    surveyor->keywords = keywords_new(arena, groups, count);
    return surveyor;
}

/* What follows the first of `texts` that the line holds, or NULL. */
static const char *after_any(const Line *line, const char *const *texts) {
    for (; texts && *texts; texts++) {
        const char *found = strstr(line->text, *texts);
        if (found)
            return found + strlen(*texts);
    }
    return NULL;
}

static int64_t read_number(const char *text) {
    int64_t value = 0;
    const char *at = after_integer(text + strspn(text, " ."), &value);
    at = at && *at == '/' ? after_integer(at + 1, &value) : at;
    return at ? value : 0;
}

static void note_line(Survey *survey, const Line *line, const FoundLog *log) {
    const Trainer *trainer = survey->trainer;
    if (after_any(line, trainer->step_texts) && (!survey->step_log || survey->step_log == log)) {
        survey->step_log = log;
        survey->has_exit_text = false;
    }
    survey->known_by_content = survey->known_by_content || after_any(line, trainer->own_texts);
    survey->has_end_text |= after_any(line, trainer->end_texts) != NULL;
    survey->has_exit_text |= after_any(line, trainer->exit_texts) != NULL;
    for (size_t i = 0; i < FACTS && !line->torn; i++) {
        const char *at = after_any(line, trainer->labels[i]);
        const int64_t value = at ? (trainer->readers[i] ? trainer->readers[i] : read_number)(at) : 0;
        if (value > 0 && value <= LIMIT_COUNT)
            survey->facts[i] = value;
    }
}

static bool take_line(void *data, const Line *line) {
    const Pass *pass = data;
    for (size_t i = 0; i < pass->count; i++)
        note_line(&pass->surveys[i], line, pass->log);
    return true;
}

static bool has_steps(const Pass *pass) {
    for (size_t i = 0; i < pass->count; i++)
        if (pass->surveys[i].step_log)
            return true;
    return false;
}

/* Steps outweigh other texts, and those outweigh the path. A name in the path is all but a guess. */
static unsigned weight(const Survey *survey, const char *path, const char *real_path) {
    const Trainer *trainer = survey->trainer;
    const unsigned by_texts = !survey->known_by_content ? 0 : trainer->wraps_another ? 8 : 4;
    const unsigned by_name = !survey->step_log && str_contains_any_case(path, trainer->name);
    return (survey->step_log ? 16 : 0) + by_texts + (strstr(real_path, trainer->folder) ? 2 : 0) + by_name;
}

static Survey best_fit(Arena *arena, const Pass *pass, const char *path) {
    const char *real_path = file_real_path(arena, path);
    Survey best = {0};
    unsigned most = 0;
    for (size_t i = 0; i < pass->count; i++) {
        const unsigned own = weight(&pass->surveys[i], path, real_path);
        best = own > most ? pass->surveys[i] : best;
        most = own > most ? own : most;
    }
    best.known_by_content |= best.step_log != NULL;
    return best;
}

/* The last node or the first prints the steps, and the first the settings. The rest are read only for want of steps. */
Survey survey_logs(Arena *scratch, const Surveyor *surveyor, const Candidate *candidate, const cvsconf_sink *notices) {
    Pass pass = {arena_array(scratch, surveyor->count, sizeof(Survey)), .count = surveyor->count};
    memcpy(pass.surveys, surveyor->blanks, surveyor->count * sizeof(Survey));
    Arena *of_file = arena_child(scratch);
    for (size_t i = 0; i < candidate->count && (i < 2 || !has_steps(&pass)); i++) {
        pass.log = &candidate->logs[i == 0 ? candidate->count - 1 : i - 1];
        LogFile *file = log_open(of_file, pass.log->path, notices);
        if (!file->fault)
            log_scan(file, surveyor->keywords, take_line, &pass);
        arena_clear(of_file);
    }
    return best_fit(scratch, &pass, candidate->logs[0].path);
}
