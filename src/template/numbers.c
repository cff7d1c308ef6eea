// Python's numbers. An integer that does not fit 64 bits is an unknown.
#include "template/builtins.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

static const char *const signs[] = {"+", "-", "*", "/", "//", "%", "**"};

static Object too_large(Arena *arena, Hash hash) {
    return object_unknown(arena, (Symbol){text_of("large_number"), hash, SYMBOL_NUMBER, 0});
}

// A copy without underscores, each of which must stand between two digits. NULL if one does not.
static char *without_underscores(Arena *arena, Text text) {
    text = text_trim(text);
    char *copy = arena_take(arena, text.length + 1);
    size_t length = 0;
    for (size_t at = 0; at < text.length; at++) {
        char c = text.data[at];
        if (c != '_') {
            copy[length++] = c;
        } else if (!at || at + 1 == text.length || !ascii_is_word(text.data[at - 1]) ||
                   !ascii_is_word(text.data[at + 1]) || text.data[at + 1] == '_') {
            return NULL;
        }
    }
    copy[length] = '\0';
    return length && strlen(copy) == length ? copy : NULL;
}

Object number_read_integer(Arena *arena, Text text, int base) {
    const char *digits = without_underscores(arena, text);
    if (!digits || base < 0 || base == 1 || base > 36) {
        return UNDEFINED;
    }
    bool negative = *digits == '-';
    digits += negative || *digits == '+';
    char letter = (char)(*digits == '0' ? ascii_lower(digits[1]) : 0);
    int prefixed = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
    if (prefixed && (!base || base == prefixed)) {
        digits += 2;
        base = prefixed;
    }
    char *end;
    errno = 0;
    long long value = strtoll(digits, &end, base ? base : 10);
    if (!ascii_is_word(*digits) || *end) {
        return UNDEFINED;
    }
    return errno ? too_large(arena, hash_pair(hash_text(text), hash_number((uint64_t)base)))
                 : object_integer(negative ? -value : value);
}

Object number_read_float(Arena *arena, Text text) {
    const char *digits = without_underscores(arena, text);
    char *end = NULL;
    double value = digits && !strpbrk(digits, "xX(") ? strtod(digits, &end) : 0;
    return end && end != digits && !*end ? object_float(value) : UNDEFINED;
}

Object number_truncate(Render *render, double real) {
    if (!isfinite(real)) {
        return render_fail(render, STOP_ERROR, "this number cannot be made an integer");
    }
    return fabs(real) < 0x1p63 ? object_integer((int64_t)real)
                               : too_large(render->arena, object_hash(object_float(real)));
}

// The fewest digits that read back as the same number, with an exponent only if it is far from 1.
void number_print(Render *render, double real) {
    char text[40];
    if (!isfinite(real)) {
        render_add(render, text_of(isnan(real) ? "nan" : real < 0 ? "-inf" : "inf"));
        return;
    }
    int digits = 0;
    do {
        (void)snprintf(text, sizeof text, "%.*e", digits++, real);
    } while (strtod(text, NULL) != real);
    long exponent = strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16) {
        long decimals = digits - 1 - exponent;
        (void)snprintf(text, sizeof text, "%.*f", (int)(decimals < 1 ? 1 : decimals), real);
    }
    render_add(render, text_of(text));
}

static Object real_arithmetic(Render *render, Operator op, double a, double b) {
    switch (op) {
    case OPERATOR_ADD:
        return object_float(a + b);
    case OPERATOR_SUBTRACT:
        return object_float(a - b);
    case OPERATOR_MULTIPLY:
        return object_float(a * b);
    case OPERATOR_DIVIDE:
        return object_float(a / b);
    case OPERATOR_POWER: {
        double power = pow(a, b);
        return isfinite(power) || !isfinite(a) || !isfinite(b)
                   ? object_float(power)
                   : render_fail(render, isnan(power) ? STOP_UNSUPPORTED : STOP_ERROR,
                                 "this power is no real number");
    }
    default: {
        double rest = fmod(a, b);
        bool crosses = rest != 0 && (rest < 0) != (b < 0);
        double quotient = round((a - rest) / b - crosses);
        return object_float(op == OPERATOR_MODULO
                                ? rest == 0 ? copysign(0, b) : rest + (crosses ? b : 0)
                            : quotient == 0 ? copysign(0, a / b)
                                            : quotient);
    }
    }
}

// False if it does not fit.
static bool integer_arithmetic(Operator op, int64_t a, int64_t b, int64_t *result) {
    switch (op) {
    case OPERATOR_ADD:
        return !__builtin_add_overflow(a, b, result);
    case OPERATOR_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case OPERATOR_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case OPERATOR_POWER:
        for (*result = 1; b; b >>= 1) {
            if ((b & 1 && __builtin_mul_overflow(*result, a, result)) ||
                (b > 1 && __builtin_mul_overflow(a, a, &a))) {
                return false;
            }
        }
        return true;
    default:
        if (a == INT64_MIN && b == -1) {
            return false;
        }
        bool crosses = a % b && (a % b < 0) != (b < 0);
        *result = op == OPERATOR_MODULO ? a % b + (crosses ? b : 0) : a / b - crosses;
        return true;
    }
}

static bool is_numeric(Object object) {
    return object_is_number(object) ||
           (object.kind == OBJECT_UNKNOWN && object_symbol(object).traits & SYMBOL_NUMBER);
}

Object arithmetic(Render *render, Operator op, Object a, Object b) {
    a = render_known(render, a);
    b = render_known(render, b);
    if (!a.kind || !b.kind) {
        return render_fail_undefined(render, a.kind ? b : a);
    }
    if (a.kind == OBJECT_UNKNOWN || b.kind == OBJECT_UNKNOWN) {
        // A text can be multiplied or formatted, but not added to a number.
        bool mixes = op == OPERATOR_MULTIPLY || op == OPERATOR_MODULO;
        bool number = mixes ? is_numeric(a) && is_numeric(b) : is_numeric(a) || is_numeric(b);
        return render_derive(render, signs[op], OPERANDS(a, b), number ? GIVES_NUMBER : 0);
    }
    if (!object_is_number(a) || !object_is_number(b)) {
        return render_fail(render, STOP_ERROR, "%s does not take %s and %s", signs[op],
                           object_type(a), object_type(b));
    }
    if (op >= OPERATOR_DIVIDE && op <= OPERATOR_MODULO && object_real(b) == 0) {
        return render_fail(render, STOP_ERROR, "division by zero");
    }
    if (a.kind == OBJECT_FLOAT || b.kind == OBJECT_FLOAT || op == OPERATOR_DIVIDE ||
        (op == OPERATOR_POWER && b.integer < 0)) {
        return real_arithmetic(render, op, object_real(a), object_real(b));
    }
    int64_t result = 0;
    return integer_arithmetic(op, a.integer, b.integer, &result)
               ? object_integer(result)
               : render_derive(render, signs[op], OPERANDS(a, b), GIVES_NUMBER);
}
