// Reads a multipart/form-data body as it arrives, with the HTTP library's reader.
#pragma once

#include <microhttpd.h>

#include "api/request.h"

typedef struct Form Form;

// The form puts its parts' names and bytes in `store`, which never grows past the body's own size.
// Here and later it reports a fault by refusing `refusal`. Returns NULL after a refusal.
Form *form_begin(struct MHD_Connection *connection, Buffer *store, Response *refusal);
void form_add(Form *form, Text piece);
// Once the whole body has arrived, gives the input its parts. They last until form_free.
void form_finish(Form *form, RequestInput *input);

// Accepts NULL.
void form_free(Form *form);
