/* Values that programs cache on communicators, datatypes and windows. */
#pragma once

#include "core/object/call.h"
#include "core/object/object.h"

/* Embedded in each object that can hold attributes. All zeros is empty. */
typedef struct tenon_attributes {
    struct tenon_attribute *newest;
} tenon_attributes;

/* How a language passes a value. C reads what Fortran stored as a pointer to that integer. */
typedef enum tenon_attribute_form {
    TENON_ATTRIBUTE_POINTER, /* C */
    TENON_ATTRIBUTE_INTEGER, /* Fortran's MPI_ATTR_PUT and MPI_KEYVAL_CREATE */
    TENON_ATTRIBUTE_ADDRESS, /* Fortran's INTEGER(KIND=MPI_ADDRESS_KIND) */
} tenon_attribute_form;

/* The functions of a keyval's two callbacks. Values are in the form that the keyval was created with. A
 * callback whose function is NULL copies or deletes nothing. */
typedef int tenon_attribute_copy_function(void *context, tenon_object *owner, int keyval,
                                          intptr_t extra_state, intptr_t value, intptr_t *copy, int *keep);
typedef int tenon_attribute_delete_function(void *context, tenon_object *owner, int keyval, intptr_t value,
                                            intptr_t extra_state);

/* The copy function behind MPI_COMM_DUP_FN and its kin. */
tenon_attribute_copy_function tenon_attribute_copy_value;

/* Runs the copy callbacks, for a dup. After a failure `to` holds what was copied so far. */
int tenon_attributes_copy(tenon_object *old_owner, tenon_attributes *from, tenon_attributes *to);
/* Runs the delete callbacks, newest first. Call it while the owner's handle is still open. It stops at a
 * callback that fails, and the owner should then stay alive. */
int tenon_attributes_clear(tenon_object *owner, tenon_attributes *attributes);
/* Drops attributes without their callbacks, for an object that the program never freed. */
void tenon_attributes_discard(tenon_attributes *attributes);

/* `kind` is that of the objects which the keyval serves. */
int tenon_keyval_create(tenon_callback copy, tenon_callback delete_value, int *keyval, intptr_t extra_state,
                        int kind, tenon_attribute_form form);
int tenon_keyval_free(int *keyval, int kind);

/* `owner` is a communicator, a datatype or a window. Predefined keyvals have their standard-ABI values. */
int tenon_attribute_set(void *owner, int keyval, intptr_t value, tenon_attribute_form form);
int tenon_attribute_get(void *owner, int keyval, intptr_t *value, int *found, tenon_attribute_form form);
int tenon_attribute_delete(void *owner, int keyval);

void tenon_attribute_close(void);
