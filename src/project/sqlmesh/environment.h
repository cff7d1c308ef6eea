// The environment variables that SQLMesh would see: those of .env, and then those of the process.
// A value is in nothing that is shown or saved. A symbol stands for it, and changes when it does.
#pragma once

#include "template/render.h"

typedef enum {
    VIEW_SYMBOLS, // each variable is a symbol
    VIEW_HERE,    // its value, for choosing among what the files spell out
    VIEW_EMPTY,   // none is set
} View;

// Takes the next NAME=VALUE off the front of the text of a .env file. False at the end.
bool dotenv_next(Text *rest, Text *name, Text *value);

// Has no data if the variable is not set. `dotenv` may be NULL.
Text environment_value(const Source *dotenv, Text name);
// Zero if it is not set.
Hash environment_digest(const Source *dotenv, Text name);
// Of the variables that the words of the text name.
Hash environment_digest_named(const Source *dotenv, Text text);
// `otherwise` is what it is unless it is set, or undefined if it must be.
Object environment_object(Render *render, const Source *dotenv, View view, Text name,
                          Object otherwise);
