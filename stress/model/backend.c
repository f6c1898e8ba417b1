#include "stress/model/backend.h"

#include "stress/model/serial/serial.h"

static const void *column_cell(const weft_view *view, const weft_type *type,
                               const weft_field *field, size_t row) {
    const char *column =
        field ? weft_column_field(view, type, field->offset) : weft_column(view, type);
    return column ? column + row * (field ? field->size : type->size) : NULL;
}

static void *column_cell_mut(weft_view *view, const weft_type *type, const weft_field *field,
                             size_t row) {
    char *column =
        field ? weft_column_field_mut(view, type, field->offset) : weft_column_mut(view, type);
    return column ? column + row * (field ? field->size : type->size) : NULL;
}

#define FROM_WEFT(name) .name = weft_##name,
#define FROM_SERIAL(name) .name = serial_##name,

#ifdef STRESS_HAS_JSON
#define JSON_FROM_WEFT BACKEND_JSON_CALLS(FROM_WEFT)
#else
#define JSON_FROM_WEFT
#endif

const struct backend backend_weft = {.cell = column_cell,
                                     .cell_mut = column_cell_mut,
                                     .save = memory_file_save,
                                     .load = memory_file_load,
                                     BACKEND_CALLS(FROM_WEFT) JSON_FROM_WEFT};

const struct backend backend_serial = {.cell = serial_cell,
                                       .cell_mut = serial_cell_mut,
                                       .save = serial_save,
                                       .load = serial_load,
                                       BACKEND_CALLS(FROM_SERIAL) BACKEND_JSON_CALLS(FROM_SERIAL)};
