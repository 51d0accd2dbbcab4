/* libcvsconf loads, checks and explains the configs of AMD's Cluster Validation Suite. */
#ifndef CVSCONF_CVSCONF_H
#define CVSCONF_CVSCONF_H

#include "catalog.h"
#include "config.h"
#include "context.h"
#include "diagnose.h"
#include "edit.h"
#include "layouts.h"
#include "mesh.h"
#include "migrate.h"
#include "results.h"
#include "rules.h"
#include "value.h"

#endif
