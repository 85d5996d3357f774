/* The registry's record of the coll framework. Its selection is made per team, in core/coll. */
#pragma once

#include "framework/coll/coll.h"
#include "mca/framework.h"

extern mca_framework mca_coll_framework;
