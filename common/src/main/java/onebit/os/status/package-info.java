/** The state of a box in words and in fields, which the box and its operator show alike. */
@NullMarked
package onebit.os.status;

import org.jspecify.annotations.NullMarked;
