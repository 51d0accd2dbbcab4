/* What the manuals call each type of field. */
#ifndef CVSCONF_INSTALL_MANUAL_TYPE_NAME_H
#define CVSCONF_INSTALL_MANUAL_TYPE_NAME_H

#include "document/schema/field.h"

const char *type_name(FieldType type);

#endif
