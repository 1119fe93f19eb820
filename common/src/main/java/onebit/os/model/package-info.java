/** Finding a model, and what can be known of it before it is on a box. */
@NullMarked
package onebit.os.model;

import org.jspecify.annotations.NullMarked;
