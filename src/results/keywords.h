/* The fast first look at a log: nearly all of its lines hold none of the words that the parser acts on. */
#ifndef CVSCONF_RESULTS_KEYWORDS_H
#define CVSCONF_RESULTS_KEYWORDS_H

/* Where the first such word, or a NUL byte that may hide one, starts; NULL if there is none. */
const char *find_keyword(const char *at, const char *end);

#endif
