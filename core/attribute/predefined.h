/* The attributes that the library itself provides. */
#pragma once

#include "core/attribute/attribute.h"

/* Returns false if `keyval` is not predefined for the owner's kind. */
bool tenon_attribute_get_predefined(tenon_object *owner, int keyval, intptr_t *value,
                                    tenon_attribute_form form);
