/* The environment variables that the trainers and their libraries read. */
#ifndef CVSCONF_TRAINING_VARIABLE_NAMES_H
#define CVSCONF_TRAINING_VARIABLE_NAMES_H

/* The known variable that `name` seems to misspell; NULL if it is known itself, or is like none. */
const char *variable_meant(const char *name);

#endif
