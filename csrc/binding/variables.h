/* The environment variables, for calls that are answered without entering Python. */
#ifndef GA_BINDING_VARIABLES_H
#define GA_BINDING_VARIABLES_H

#include "binding/binding.h"

/* Room for each variable's value. One that does not fit is none that a small call knows. */
typedef struct {
    char isa[16], threads[16], use_gpu[16], legacy_use_gpu[16];
} ga_variable_texts;

/* For the module's import. */
void ga_prepare_variables(void);
/* As ga_read_variables, but safe while another thread changes os.environ. The result may point into
 * `texts`. */
ga_variables ga_current_variables(ga_variable_texts *texts);

#endif
