// What the command line said, for the commands to ask.
#include "cli/cli.h"

void words_add(Arena *arena, Words *words, const char *word) {
    PUSH(arena, *words, word);
    PUSH(arena, *words, NULL);
    words->count--;
}

const char *invocation_value(const Invocation *invocation, const char *flag) {
    const char *value = NULL;
    EACH (const Setting, setting, invocation->settings) {
        value = strcmp(setting->flag->name, flag) == 0 ? setting->value : value;
    }
    return value;
}

Words invocation_values(Invocation *invocation, const char *flag, Words words) {
    EACH (const Setting, setting, invocation->settings) {
        if (strcmp(setting->flag->name, flag) == 0) {
            words_add(&invocation->arena, &words, setting->value);
        }
    }
    return words;
}
