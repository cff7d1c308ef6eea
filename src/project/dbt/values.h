// Between YAML, JSON and the values of templates.
#pragma once

#include "files/json.h"
#include "files/yaml.h"
#include "template/forms.h"

// As Python reads YAML 1.1, but for dates, which stay text. Undefined for NULL.
Object object_of_yaml(Arena *arena, const Yaml *yaml);
Object object_of_json(Arena *arena, const Json *json);
// A choice becomes its symbol. NULL for what is undefined.
Json *json_of_object(Arena *arena, Object object);

// The value of a setting, in `arena`. Where the forms differ it is a *choice*: a symbol that keeps
// the values that it may have. Undefined on failure.
Object choice_of(Render *render, Arena *arena, const Forms *forms, const char *label);
// Those values, or else just the object. Valid as long as `*object`.
Objects choice_values(const Object *object);
// A copy for a template to read, with symbols for choices.
Object choices_as_symbols(Render *render, Object object);

// Whether the setting may be true. One that is not set is `usual`.
bool setting_may_hold(Object setting, bool usual);

// The items of a list; for anything else that is given, just itself. Valid as long as `*object`.
Objects object_as_items(const Object *object);
const Name *object_name(Worker *worker, Object object);
// A dict with the same entries, in which each can be replaced. An empty one for anything else.
Object dict_clone(Arena *arena, Object dict);
void list_add(Arena *arena, Object list, Object item);
